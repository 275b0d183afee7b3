"""DVDs as people rip them: a VIDEO_TS folder or an ISO.

PyAV's FFmpeg cannot follow a disc's navigation, so the ffmpeg program copies a title's video into a pipe.
"""

import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from skinseg_cli.errors import SkinsegError

_MAX_TITLES = 99
_SECTOR = 2048
_PACK_START, _VIDEO_START = b"\0\0\1\xba", b"\0\0\1\xe0"


class Title(NamedTuple):
    number: int
    seconds: float

    def __str__(self) -> str:
        minutes, seconds = divmod(round(self.seconds), 60)
        return f"{self.number} ({minutes // 60}:{minutes % 60:02}:{seconds:02})"


def is_disc(path: Path) -> bool:
    """An ISO, a VIDEO_TS folder under any name, or the folder that holds one."""
    return _video_ts(path) is not None if path.is_dir() else path.suffix.lower() == ".iso"


def list_titles(path: Path) -> list[Title]:
    """The titles that hold video. A title whose files are missing is listed too, so that reading it says so."""
    folder = _video_ts(path)
    for file in sorted(folder.glob("*.[Vv][Oo][Bb]")) if folder else [path]:
        refuse_scrambled(file, str(path))
    titles = []
    for number in range(1, _MAX_TITLES + 1):
        log = subprocess.run(_command(path, number), capture_output=True, text=True, errors="replace").stderr
        if re.search(rf"\] (Title {number} not found|Unable to open the VMG)", log):
            break
        if length := re.search(r"^  Duration: (\d+):(\d+):([\d.]+)", log, re.MULTILINE):
            titles.append(Title(number, int(length[1]) * 3600 + int(length[2]) * 60 + float(length[3])))
        elif "looks empty" not in log:  # discs are padded with titles of a few black frames
            titles.append(Title(number, 0.0))
    if not titles:
        raise SkinsegError(f"{path}: not a DVD-Video disc, or its VIDEO_TS.IFO is missing or damaged")
    return titles


def choose_title(path: Path, number: int | None) -> tuple[Title, list[str]]:
    """The title of that number, or else the longest, with a note that names the others."""
    titles = list_titles(path)
    if number is not None:
        if found := [title for title in titles if title.number == number]:
            return found[0], []
        raise SkinsegError(f"{path}: has no title {number}, only {', '.join(map(str, titles))}")
    longest = max(titles, key=lambda title: title.seconds)
    others = ", ".join(str(title) for title in titles if title is not longest)
    note = f"{path}: read title {longest}, the longest, and left out {others}; --title chooses"
    return longest, [note] if others else []


@contextmanager
def title_pipe(path: Path, title: Title) -> Iterator[tuple[IO[bytes], Callable[[], bool]]]:
    """Yield the title's video as NUT, and a function that tells, at its end, whether reading the disc failed."""
    # With the timestamps kept, ffmpeg does not close the gap that an unreadable sector leaves.
    command = [*_command(path, title.number), "-v", "error", "-copyts", "-map", "0:v:0", "-c", "copy", "-f", "nut", "-"]
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, 0, stdout=subprocess.PIPE, stderr=log) as process:

        def failed() -> bool:
            status = process.wait()
            log.seek(0)
            return status != 0 or any(b"Error during demuxing" in line for line in log)

        try:
            assert process.stdout is not None
            yield process.stdout, failed
        finally:
            process.kill()


def refuse_scrambled(path: Path, name: str) -> None:
    """Sample the sectors of a VOB or an ISO for video packets that CSS marks as scrambled."""
    marks = []
    try:
        with path.open("rb", buffering=0) as file:
            sectors = path.stat().st_size // _SECTOR
            for first in range(0, sectors, max(sectors // 32, 16)):
                file.seek(first * _SECTOR)
                for sector in (file.read(_SECTOR) for _ in range(16)):
                    if len(sector) == _SECTOR and sector[:4] == _PACK_START and sector[14:18] == _VIDEO_START:
                        marks.append(sector[20] & 0x30 != 0)
    except OSError as error:
        raise SkinsegError(f"{path}: {error.strerror}") from error
    if sum(marks) > len(marks) / 10:
        raise SkinsegError(f"{name}: the disc is scrambled (CSS); only a decrypted copy can be read")


def _video_ts(path: Path) -> Path | None:
    for folder in (path / "VIDEO_TS", path / "video_ts", path):
        named = folder.name.upper() == "VIDEO_TS" and folder.is_dir()
        if named or (folder / "VIDEO_TS.IFO").exists() or (folder / "video_ts.ifo").exists():
            return folder
    return None


def _command(path: Path, title: int) -> list[str]:
    from imageio_ffmpeg import get_ffmpeg_exe

    disc = ["-f", "dvdvideo", "-title", str(title), "-i", str((_video_ts(path) or path).absolute())]
    return [get_ffmpeg_exe(), "-nostdin", "-hide_banner", *disc]
