"""A disc's IFO and VOB files, in a folder or inside an ISO."""

import re
import struct
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skinseg_cli.media.read.dvd.udf import UdfVolume
from skinseg_cli.media.read.headers.facts import read_at

DISC_FILE = re.compile(r"(VIDEO_TS|VTS_\d\d_\d)\.(IFO|BUP|VOB)", re.IGNORECASE)
_MAX_IFO = 1 << 24  # bytes; none is near this


class DiscFile(NamedTuple):
    """Where a file's bytes lie."""

    path: Path
    offset: int
    size: int

    def read(self) -> bytes:
        with self.path.open("rb") as file:
            return read_at(file, self.offset, min(self.size, _MAX_IFO))


def is_disc(path: Path) -> bool:
    """An ISO, a VIDEO_TS folder under any name, or the folder that holds one."""
    return video_ts(path) is not None if path.is_dir() else path.suffix.lower() in {".iso", ".img"}


def disc_files(path: Path) -> dict[str, DiscFile]:
    """The files of VIDEO_TS by their names in capitals; none if an ISO holds no such folder."""
    if folder := video_ts(path):
        files = (file for file in folder.iterdir() if DISC_FILE.fullmatch(file.name) and file.is_file())
        return {file.name.upper(): DiscFile(file, 0, file.stat().st_size) for file in files}
    with path.open("rb") as image:
        try:
            places = UdfVolume(image).video_ts()
        except (LookupError, struct.error):
            return {}
    end = path.stat().st_size
    return {name: DiscFile(path, offset, max(min(size, end - offset), 0)) for name, (offset, size) in places.items()}


def video_ts(path: Path) -> Path | None:
    """The folder of a disc's files: `path` or its VIDEO_TS. Copies spell the names in any case."""
    with suppress(OSError):
        entries = {entry.name.upper(): entry for entry in path.iterdir()}
        if (inner := entries.get("VIDEO_TS")) and inner.is_dir():
            return inner
        if path.name.upper() == "VIDEO_TS" or entries.keys() & {"VIDEO_TS.IFO", "VIDEO_TS.BUP"}:
            return path
    return None
