"""Finding the videos and discs among a batch's inputs."""

import stat
from dataclasses import dataclass, field
from pathlib import Path

from skinseg_cli.batch.names import SEQUENCE_NAME, disc_name, input_name
from skinseg_cli.batch.receipts import is_ours, receipt_path
from skinseg_cli.errors import SkinsegError
from skinseg_cli.files import identity, naming_errors
from skinseg_cli.media.read.dvd import is_disc
from skinseg_cli.media.sequence import is_sequence
from skinseg_cli.media.source import is_picture

SEQUENCE_HINT = "pass an image sequence by its pattern, as in 'plate.%04d.png', with --fps"

_VIDEOS = """
    .264 .265 .3g2 .3gp .asf .avi .divx .dv .f4v .flv .gif .h264 .h265 .hevc .iso .ivf .m1v .m2p .m2t .m2ts .m2v .m4v
    .mjpeg .mjpg .mkv .mod .mov .mp4 .mpe .mpeg .mpg .mts .mxf .nut .obu .ogm .ogv .qt .rm .rmvb .tod .ts .vob .vro
    .webm .wmv .wtv .y4m
"""
_COMPANIONS = ".ass .csv .idx .nfo .smi .srt .ssa .sub .sup .ttml .vtt"  # passed over without a note
_VIDEO_SUFFIXES, _COMPANION_SUFFIXES = set(_VIDEOS.split()), set(_COMPANIONS.split())
_SYSTEM_FOLDERS = {"$RECYCLE.BIN", "@eaDir", "System Volume Information", "__MACOSX", "lost+found"}


@dataclass
class Discovery:
    """Each video or disc comes with its outputs' name: a relative path without an extension."""

    found: list[tuple[Path, Path]] = field(default_factory=list)
    failures: list[tuple[Path, SkinsegError]] = field(default_factory=list)
    pictures: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)

    def add(self, path: Path) -> None:
        """Take an input as the user gave it: a file is tried whatever its name."""
        try:
            with naming_errors(path):
                if path.is_dir():
                    self._search(path, Path(), set())
                elif is_sequence(path) or _is_file(path):
                    self.found.append((path, input_name(path)))
                else:
                    raise SkinsegError(f"{path}: not a file")
        except SkinsegError as error:
            self.failures.append((path, error))

    def _search(self, folder: Path, name: Path, above: set[object]) -> None:
        if identity(folder) in above:  # a link back up the tree
            return
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        if is_disc(folder) and not any(entry.name.upper() == "VIDEO_TS" for entry in entries):
            self.found.append((folder, disc_name(folder, name)))
            return
        if receipt_path(folder / SEQUENCE_NAME).exists():
            entries = [entry for entry in entries if not is_picture(entry)]
        for entry in entries:
            try:
                with naming_errors(entry):
                    if not entry.is_dir():
                        self._sort_file(entry, name / entry.stem)
                    elif entry.name not in _SYSTEM_FOLDERS:
                        self._search(entry, name / entry.name, above | {identity(folder)})
            except SkinsegError as error:
                self.failures.append((entry, error))

    def _sort_file(self, path: Path, name: Path) -> None:
        suffix = path.suffix.lower()
        if is_picture(path):
            self.pictures.append(path)
        elif suffix in _VIDEO_SUFFIXES:
            if _is_file(path) and not is_ours(path):
                self.found.append((path, name))
        elif suffix not in _COMPANION_SUFFIXES:
            self.others.append(path)

    def notes(self) -> list[str]:
        """What was passed over that the user may have meant."""
        notes = []
        if self.pictures:
            notes.append(f"passed over {len(self.pictures)} picture(s), such as {self.pictures[0]}; {SEQUENCE_HINT}")
        if self.others:
            notes.append(
                f"passed over {len(self.others)} file(s) not named as videos, such as {self.others[0]}; "
                "name one as an input to have it read"
            )
        return notes


def _is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, this raises for a missing file or a link to nothing."""
    return stat.S_ISREG(path.stat().st_mode)
