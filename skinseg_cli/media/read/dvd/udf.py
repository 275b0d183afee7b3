"""Finding VIDEO_TS in an ISO's UDF file system."""

import struct
from contextlib import suppress
from typing import BinaryIO

from skinseg_cli.media.read.headers.facts import read_at

SECTOR = 2048
_ANCHOR_SECTOR = 256
_ANCHOR, _PARTITION, _LOGICAL_VOLUME, _FILE_NAME, _FILE_ENTRY, _EXTENDED_FILE_ENTRY = 2, 5, 6, 257, 261, 266
_MAX_FOLDER = 1 << 20  # bytes; VIDEO_TS lists at most 1,191 files


class UdfVolume:
    """As much of ECMA-167 as DVD-Video uses: one partition, and each file in one piece."""

    def __init__(self, image: BinaryIO) -> None:
        self._image = image
        anchor = self._descriptors(_ANCHOR_SECTOR, 1)[_ANCHOR]
        volume = self._descriptors(_long(anchor, 20), 16)
        self._start = _long(volume[_PARTITION], 188)
        file_set = read_at(image, (self._start + _long(volume[_LOGICAL_VOLUME], 252)) * SECTOR, SECTOR)
        self._root = _long(file_set, 404)

    def video_ts(self) -> dict[str, tuple[int, int]]:
        """Each file's offset in the image, and its size. A file whose entry is damaged is left out."""
        places = {}
        for name, entry in self._folder(self._folder(self._root)["VIDEO_TS"]).items():
            with suppress(KeyError, struct.error):
                places[name] = self._place(entry)
        return places

    def _descriptors(self, first: int, count: int) -> dict[int, bytes]:
        """Sectors by their tags."""
        sectors = (read_at(self._image, (first + index) * SECTOR, SECTOR) for index in range(count))
        return {int.from_bytes(sector[:2], "little"): sector for sector in sectors}

    def _place(self, block: int) -> tuple[int, int]:
        ((tag, entry),) = self._descriptors(self._start + block, 1).items()
        attributes = {_FILE_ENTRY: 176, _EXTENDED_FILE_ENTRY: 216}[tag]
        extents, size = attributes + _long(entry, attributes - 8), struct.unpack_from("<Q", entry, 56)[0]
        if entry[34] & 7 == 3:  # so small that it lies in the entry itself
            return (self._start + block) * SECTOR + extents, size
        return (self._start + _long(entry, extents + 4)) * SECTOR, size

    def _folder(self, block: int) -> dict[str, int]:
        """The block of each name's file entry."""
        offset, size = self._place(block)
        listing, at, entries = read_at(self._image, offset, min(size, _MAX_FOLDER)), 0, {}
        while int.from_bytes(listing[at : at + 2], "little") == _FILE_NAME:
            flags, length, entry, skip = struct.unpack_from("<BB4xI8xH", listing, at + 18)
            name = listing[at + 38 + skip :][:length]
            if not flags & 0b1100:  # neither deleted nor the parent
                entries[name[1:].decode("utf-16-be" if name[0] == 16 else "latin-1", "replace").upper()] = entry
            at += (38 + skip + length + 3) // 4 * 4
        return entries


def _long(data: bytes, at: int) -> int:
    return struct.unpack_from("<I", data, at)[0]
