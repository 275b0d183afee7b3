"""Reaching `--start` without decoding all that comes before it.

Seeking would lose count of the frames. So packets are read and counted, for as long as each is one frame on a
steady clock, and decoding resumes two key frames early, so that the pictures are exactly those of a whole run.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
from av import Packet
from av.video.frame import PictureType

from skinseg_cli.media.read.container import DECODER_OPTIONS

_MAX_HELD = 600  # packets; with key frames further apart than this, all are decoded


def skip_packets(
    packets: Iterator[Packet | None], seen: Iterable[int], first: int, period: Fraction, goal: int
) -> tuple[list[Packet | None], int | None]:
    """Return the packets read that must still be decoded, and the first one's timestamp if any were passed over.

    `seen` are the timestamps of the packets before these, and `first` that of the first frame.
    """
    counted = [stamp for stamp in seen if stamp >= first]
    count, latest = len(counted), max(counted, default=first)
    held: list[Packet | None] = []
    entry, key, key_index = None, None, 0
    for packet in packets:
        held.append(packet)
        if packet is None or packet.is_discard or (pts := packet.pts) is None or pts >= goal or len(held) > _MAX_HELD:
            break
        if packet.is_keyframe:
            if pts <= latest or count != round((latest - first) / period) + 1:
                break
            if key is None and not _decodes_alone(packet):
                break
            if key is not None:
                del held[:key_index]
            entry, key, key_index = key, pts, len(held) - 1
        count, latest = count + 1, max(latest, pts)
    return held, entry


def _decodes_alone(key: Packet) -> bool:
    """H.264 may call a frame a key frame that only begins to refresh the picture."""
    assert key.stream is not None
    source = key.stream.codec_context
    if source.name != "h264":
        return True
    trial = av.CodecContext.create("h264", "r")
    trial.extradata, trial.thread_count, trial.options = source.extradata, 1, dict(DECODER_OPTIONS)
    try:
        return any(frame.pict_type == PictureType.I for frame in trial.decode(key) + trial.decode(None))
    except av.FFmpegError:
        return False
