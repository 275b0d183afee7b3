"""The elements of Matroska and WebM files: RFC 9559."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import BinaryIO, NamedTuple

from skinseg_cli.media.read.headers.facts import DOLBY_VISION_BOXES, Crop, Header, Track, read_at

SIGNATURE = b"\x1a\x45\xdf\xa3"
_SEGMENT, _TRACKS, _CLUSTER, _CUES, _BLOCK_GROUP = 0x18538067, 0x1654AE6B, 0x1F43B675, 0x1C53BB6B, 0xA0
_TRACK_ENTRY, _VIDEO, _CROP = 0xAE, 0xE0, (0x54BB, 0x54AA, 0x54CC, 0x54DD)
_MAPPING, _MAPPING_TYPE, _MAPPING_DATA = 0x41E4, 0x41E7, 0x41ED
_BLOCK_HEADER = 4  # bytes: the track, the time and the flags


class _Element(NamedTuple):
    id: int
    start: int  # of its content
    end: int  # the same, where a live recording leaves its length unknown


def read_header(file: BinaryIO, size: int) -> Header:
    segment = next((element for element in _elements(file, 0, size) if element.id == _SEGMENT), None)
    if segment is None:
        return Header()
    tracks = [
        _track(file, entry, video)
        for listing in takewhile(lambda element: element.id != _CLUSTER, _elements(file, segment.start, size))
        if listing.id == _TRACKS and listing.end <= size
        for entry in _find(file, listing, _TRACK_ENTRY)
        for video in _find(file, entry, _VIDEO)
    ]
    if segment.start < segment.end <= size:
        return Header(segment.end, segment.end, tracks=tracks)
    end, frames_end = segment.end, None  # of a cut or live file, whose last element must then be whole
    clusters = False
    for element in _elements(file, segment.start, size):
        if clusters and element.id == _CUES:
            frames_end = min(element.start, size)
        elif element.id == _CLUSTER:
            clusters, frames_end = True, None
        end = max(segment.end, element.end)
    return Header(end, frames_end or end, tracks=tracks)


def is_broken_among(file: BinaryIO, blocks: Sequence[tuple[int, int]]) -> bool:
    """Whether anything but whole elements lies between these (position, size) blocks."""
    for (at, size), (following, _) in pairwise(blocks):
        at += _BLOCK_HEADER + size
        while (element := _element_at(file, at)) and element.start < following:
            at = element.start if element.id in {_CLUSTER, _BLOCK_GROUP} else element.end
        if element is None or element.start != following:
            return True
    return False


def _element_at(file: BinaryIO, at: int) -> _Element | None:
    head = read_at(file, at, 12).ljust(12, b"\x01")
    id_width = 9 - head[0].bit_length()
    if id_width > 4 or not head[id_width]:
        return None
    width = 9 - head[id_width].bit_length()
    unknown = (1 << 7 * width) - 1
    start, length = at + id_width + width, int.from_bytes(head[id_width : id_width + width]) & unknown
    return _Element(int.from_bytes(head[:id_width]), start, start if length == unknown else start + length)


def _elements(file: BinaryIO, at: int, end: int) -> Iterator[_Element]:
    while at < end and (element := _element_at(file, at)):
        yield element
        at = element.end


def _find(file: BinaryIO, parent: _Element, wanted: int) -> Iterator[_Element]:
    return (child for child in _elements(file, parent.start, parent.end) if child.id == wanted)


def _value(file: BinaryIO, parent: _Element, wanted: int) -> bytes:
    """The first eight bytes of a child's content."""
    child = next(_find(file, parent, wanted), None)
    return read_at(file, child.start, min(child.end - child.start, 8)) if child else b""


def _track(file: BinaryIO, entry: _Element, video: _Element) -> Track:
    records = (
        _value(file, mapping, _MAPPING_DATA)
        for mapping in _find(file, entry, _MAPPING)
        if _value(file, mapping, _MAPPING_TYPE) in DOLBY_VISION_BOXES
    )
    return Track(Crop(*(int.from_bytes(_value(file, video, side)) for side in _CROP)), next(records, b""))
