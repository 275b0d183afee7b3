"""Small clips, and the reader's view of them."""

from fractions import Fraction

import numpy as np

from skinseg_cli.media.read.reader import open_video
from skinseg_cli.media.source import Source
from tests.conftest import ffmpeg

H264 = ("-c:v", "libx264", "-preset", "veryfast", "-bf", "2", "-g", "12", "-pix_fmt", "yuv420p")
MPEG2 = ("-c:v", "mpeg2video", "-q:v", "2", "-bf", "2", "-g", "12")


def pattern(path, *options, frames=30, size="96x64", rate="25", sound=0):
    """ffmpeg's moving test pattern, in which no two frames are alike, with `sound` seconds of a tone."""
    video = ("-f", "lavfi", "-i", f"testsrc2=s={size}:r={rate},trim=end_frame={frames}")
    audio = ("-f", "lavfi", "-i", f"sine=d={sound}:r=48000") if sound else ()
    ffmpeg(*video, *audio, "-threads", "1", *options, f"file:{path}")
    return path


def read(path, threads=1, **choices):
    """The video, and all of its frames."""
    with open_video(Source(path, **choices), threads) as video:
        return video, list(video)


def frames_of(path, **choices):
    return read(path, **choices)[1]


def luma(frames):
    return np.array([frame.picture.planes[0][:, : frame.picture.width] for frame in frames])


def rgb(picture):
    """By the documented layout of a picture, in plain NumPy."""
    y, x = np.mgrid[: picture.height, : picture.width]
    first, *others = picture.planes
    values = [first[y, x], *(plane[y >> picture.chroma_shift, x >> picture.chroma_shift] for plane in others)]
    return (np.dstack([*values, np.ones_like(x)]) @ picture.encoding.to_rgb.T).clip(0, 255)


def ffmpeg_times(path):
    """Each frame's (start, duration) in seconds, as ffmpeg's demuxer gives them."""
    lines = ffmpeg("-copyts", "-i", f"file:{path}", "-map", "0:v:0", "-c", "copy", "-f", "framecrc", "-").decode()
    tick = Fraction(lines.split("#tb 0: ")[1].split()[0])
    rows = [line.split(",") for line in lines.splitlines() if not line.startswith("#")]
    return sorted((int(row[2]) * tick, int(row[3]) * tick) for row in rows)


def times(frames):
    return [frame.pts * frame.time_base for frame in frames]
