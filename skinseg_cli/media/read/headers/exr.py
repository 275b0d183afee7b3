"""The header of an OpenEXR picture. FFmpeg ignores its primaries, and fills what a cut file lacks with black."""

import struct

SIGNATURE = b"v/1\x01"
_MULTIPART = 0x10


def read_attributes(data: bytes) -> dict[bytes, bytes] | None:
    """Those of the first part, by name. None if the file is incomplete."""
    try:
        attributes, at = _attributes(data, 8)
        multipart = bool(data[5] & _MULTIPART)
        while multipart and data[at]:
            _, at = _attributes(data, at)
        at += multipart
        first, last = len(data), 0
        while at < first:  # the table of the blocks' offsets runs up to the first block
            (offset,) = struct.unpack_from("<Q", data, at)
            first, last, at = min(first, offset), max(last, offset), at + 8
        length_at = last + 4 * multipart + (16 if b"tiles" in attributes else 4)
        whole = first >= at and length_at + 4 + struct.unpack_from("<I", data, length_at)[0] <= len(data)
    except (IndexError, OverflowError, ValueError, struct.error):
        return None
    return attributes if whole else None


def _attributes(data: bytes, at: int) -> tuple[dict[bytes, bytes], int]:
    """Each is a name, a type, a length and a value. Also return where they end."""
    attributes = {}
    while data[at]:
        name_end = data.index(0, at)
        start = data.index(0, name_end + 1) + 5
        end = start + int.from_bytes(data[start - 4 : start], "little")
        attributes[data[at:name_end]], at = data[start:end], end
    return attributes, at + 1
