"""The chunks of AVI files. Past a gigabyte, further RIFF chunks follow the first: OpenDML."""

import struct
from collections.abc import Iterator
from itertools import takewhile
from typing import BinaryIO, NamedTuple

from skinseg_cli.media.read.headers.facts import Header, read_at

_UNFINISHED = {0, 0xFFFFFFFF}  # the length of a chunk that was written to a pipe, or never closed


class _Chunk(NamedTuple):
    kind: bytes  # of a list, the kind of its content
    start: int
    end: int


def read_header(file: BinaryIO, size: int) -> Header:
    stated = frames_end = 0
    for riff in takewhile(lambda chunk: chunk.kind in {b"AVI ", b"AVIX"}, _chunks(file, 0, size)):
        if riff.end - riff.start + 4 in _UNFINISHED:
            return Header(stated, frames_end)
        chunks = {chunk.kind: chunk for chunk in _chunks(file, riff.start, min(riff.end, size))}
        indexed_end = _indexed_end(file, chunks[b"hdrl"], size) if b"hdrl" in chunks else 0
        frames_end = max(frames_end, indexed_end, chunks.get(b"movi", riff).end)
        stated = max(frames_end, riff.end)
    return Header(stated, frames_end, whole_index=stated <= size)


def _chunks(file: BinaryIO, at: int, end: int) -> Iterator[_Chunk]:
    while at + 8 <= end and any(head := read_at(file, at, 12)):
        after = at + 8 + int.from_bytes(head[4:8], "little")
        yield _Chunk(head[8:], at + 12, after) if head[:4] in {b"RIFF", b"LIST"} else _Chunk(head[:4], at + 8, after)
        at = after + after % 2


def _indexed_end(file: BinaryIO, headers: _Chunk, size: int) -> int:
    """Each stream's index of indexes says where the index of each RIFF chunk lies: after its frames."""
    places = [0]
    for stream in _chunks(file, headers.start, min(headers.end, size)):
        for index in _chunks(file, stream.start, min(stream.end, size)) if stream.kind == b"strl" else ():
            if index.kind == b"indx" and index.start + 24 <= index.end <= size:
                longs, kind, count = struct.unpack("<HxBI", read_at(file, index.start, 8))
                if (longs, kind) == (4, 0) and 0 < 16 * count <= index.end - index.start - 24:
                    places.append(int.from_bytes(read_at(file, index.start + 8 + 16 * count, 8), "little"))
    return max(places)
