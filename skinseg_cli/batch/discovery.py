"""Finding the videos and discs among a batch's inputs."""

import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from skinseg_cli.batch.listing import output_files
from skinseg_cli.batch.names import SEQUENCE_NAME, disc_name, input_name
from skinseg_cli.batch.receipts import is_ours, receipt_path
from skinseg_cli.errors import SkinsegError
from skinseg_cli.files import identity, naming_errors
from skinseg_cli.media.read.dvd.disc import DISC_FILE, video_ts
from skinseg_cli.media.sequence import is_sequence
from skinseg_cli.media.source import is_picture

SEQUENCE_HINT = "pass an image sequence by its pattern, as in 'plate.%04d.png', with --fps"
_NAME_IT = "name one as an input to have it read"

_VIDEOS = """
    .264 .265 .3g2 .3gp .asf .avi .divx .dv .f4v .flv .gif .h264 .h265 .hevc .iso .ivf .m1v .m2p .m2t .m2ts .m2v .m4v
    .mjpeg .mjpg .mkv .mod .mov .mp4 .mpe .mpeg .mpg .mts .mxf .nut .obu .ogm .ogv .qt .rm .rmvb .tod .ts .vob .vro
    .webm .wmv .wtv .y4m
"""
_COMPANIONS = ".ass .csv .html .idx .nfo .smi .srt .ssa .sub .sup .ttml .vtt"  # passed over without a note
_VIDEO_SUFFIXES, _COMPANION_SUFFIXES = set(_VIDEOS.split()), set(_COMPANIONS.split())
_SYSTEM_FOLDERS = {"$RECYCLE.BIN", "@eaDir", "System Volume Information", "__MACOSX", "lost+found"}
_MAX_NAMED = 10


@dataclass
class Discovery:
    """Each video or disc comes with its outputs' name: a relative path without an extension."""

    found: list[tuple[Path, Path]] = field(default_factory=list)
    failures: list[tuple[Path, SkinsegError]] = field(default_factory=list)
    pictures: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    tagged: list[Path] = field(default_factory=list)  # videos that carry the tag of our outputs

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
        if _holds_disc_files(folder, entries):
            self.found.append((folder, disc_name(folder, name)))
            entries = [entry for entry in entries if not DISC_FILE.fullmatch(entry.name)]
        if receipt_path(folder / SEQUENCE_NAME).exists():
            entries = sorted(set(entries) - set(output_files(folder / SEQUENCE_NAME)))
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
        elif suffix in _VIDEO_SUFFIXES and _is_file(path):
            if is_ours(path):
                self.tagged.append(path)
            else:
                self.found.append((path, name))
        elif suffix not in _COMPANION_SUFFIXES:
            self.others.append(path)

    def notes(self, outputs: Iterable[Path] = ()) -> list[str]:
        """What was passed over that the user may have meant, which this run's own `outputs` are not."""
        notes = []
        own = {identity(path) for path in outputs} if self.tagged else set()
        if tagged := [str(path) for path in self.tagged if identity(path) not in own]:
            names = ", ".join(tagged[:_MAX_NAMED]) + (", ..." if len(tagged) > _MAX_NAMED else "")
            notes.append(f"passed over {len(tagged)} video(s) tagged as skinseg's outputs: {names}; {_NAME_IT}")
        if self.pictures:
            notes.append(f"passed over {len(self.pictures)} picture(s), such as {self.pictures[0]}; {SEQUENCE_HINT}")
        if self.others:
            count, example = len(self.others), self.others[0]
            notes.append(f"passed over {count} file(s) not named as videos, such as {example}; {_NAME_IT}")
        return notes


def _holds_disc_files(folder: Path, entries: list[Path]) -> bool:
    """Whether it is a disc's VIDEO_TS under any name: not the folder above one, nor one with stray IFO files."""
    has_video = any(DISC_FILE.fullmatch(entry.name) and entry.suffix.upper() == ".VOB" for entry in entries)
    return (has_video or folder.name.upper() == "VIDEO_TS") and video_ts(folder) == folder


def _is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, this raises for a missing file or a link to nothing."""
    return stat.S_ISREG(path.stat().st_mode)
