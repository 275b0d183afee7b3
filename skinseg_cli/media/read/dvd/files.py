"""A disc's IFO and VOB files, in a folder or inside an ISO."""

import struct
from pathlib import Path
from typing import NamedTuple

from skinseg_cli.media.read.dvd.udf import UdfVolume
from skinseg_cli.media.read.headers.records import read_at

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
    return _video_ts(path) is not None if path.is_dir() else path.suffix.lower() == ".iso"


def disc_files(path: Path) -> dict[str, DiscFile]:
    """The files of VIDEO_TS by their names in capitals; none if an ISO holds no such folder."""
    if folder := _video_ts(path):
        return {
            file.name.upper(): DiscFile(file, 0, file.stat().st_size) for file in folder.iterdir() if file.is_file()
        }
    with path.open("rb") as image:
        try:
            places = UdfVolume(image).video_ts()
        except (LookupError, struct.error):
            return {}
    end = path.stat().st_size
    return {name: DiscFile(path, offset, max(min(size, end - offset), 0)) for name, (offset, size) in places.items()}


def _video_ts(path: Path) -> Path | None:
    for folder in (path / "VIDEO_TS", path / "video_ts", path):
        named = folder.name.upper() == "VIDEO_TS" and folder.is_dir()
        if named or (folder / "VIDEO_TS.IFO").exists() or (folder / "video_ts.ifo").exists():
            return folder
    return None
