"""What is written is read back with ffmpeg."""

import sys
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.media.info import VideoInfo
from skinseg_cli.media.read.maker_tag import read_tag
from skinseg_cli.media.write.clock import timecode_at
from skinseg_cli.media.write.writer import Writer
from skinseg_cli.records import Frame, Picture
from tests.conftest import moving_patch, read_clip, write_clip
from tests.media.video_tools import H264, ffmpeg_times, frames_of, pattern, read, rgb, times

NTSC = Fraction(30000, 1001)
MOVIES = ["a.mp4", "a.mkv", "a.mov"]


def write(path, masks, info=None, frames=None, **options):
    info = info or VideoInfo(masks.shape[2], masks.shape[1])
    frames = frames or [Frame(None, number, number, 1, info.time_base) for number in range(len(masks))]
    with Writer(path, info, **options) as writer:
        for frame, mask in zip(frames, masks, strict=True):
            writer.write(frame, mask)
    return path


def hard_masks(width, height, seed=0):
    """Noise of every density, lone pixels that come and go, and the finest stripes and checks."""
    random = np.random.default_rng(seed).random((8, height, width))
    noise = random < np.array([0.5, 0.5, 0.002, 0.002, 0.998, 0.998, 0.1, 0.9])[:, None, None]
    y, x = np.mgrid[:height, :width]
    return (np.array([*noise, x % 2, (x + y) % 2, (x + y + 1) % 2, y % 2, x < 0, x >= 0]) * 255).astype(np.uint8)


@pytest.mark.parametrize("size", [(96, 64), (97, 64), (96, 63), (3, 1)])
@pytest.mark.parametrize("name", [*MOVIES, "a.%04d.png"])
def test_the_hardest_masks_come_back_exactly(tmp_path, name, size):
    masks = hard_masks(*size)
    write(tmp_path / name, masks)
    grey, colour = (read_clip(tmp_path / name, *size, pixels) for pixels in ("gray", "rgb24"))
    if name == "a.mp4":
        assert np.abs(grey.astype(int) - masks).max() < 64
    else:
        assert np.array_equal(grey, masks)
        assert np.array_equal(colour, masks[..., None].repeat(3, -1))


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 1000))
def test_any_mp4_mask_thresholds_to_itself(tmp_path_factory, width, height, seed):
    masks = hard_masks(width, height, seed)
    with av.open(write(tmp_path_factory.mktemp("mp4") / "a.mp4", masks)) as container:
        decoded = np.array([frame.to_ndarray(format="gray") for frame in container.decode()])
    assert np.array_equal(decoded >= 128, masks > 0)


@pytest.mark.parametrize(("name", "error"), [("a.mp4", 6), ("a.mkv", 0), ("a.mov", 2), ("a.png", 0)])
def test_a_soft_matte_keeps_its_levels(tmp_path, name, error):
    matte = np.broadcast_to(np.arange(256, dtype=np.uint8), (1, 16, 256))
    assert np.abs(read_clip(write(tmp_path / name, matte), 256, 16).astype(int) - matte).max() <= error


def test_an_mp4_suits_browsers(tmp_path):
    clip = write(tmp_path / "a.mp4", moving_patch()[1])
    with av.open(clip) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.profile, codec.pix_fmt, codec.color_range) == ("Constrained Baseline", "yuv420p", 1)
    assert clip.read_bytes().index(b"moov") < clip.read_bytes().index(b"mdat")


@pytest.mark.parametrize("name", MOVIES)
def test_times_aspect_and_tag_survive(tmp_path, name):
    tick = Fraction(1, 1000 if name == "a.mkv" else 90000)
    stamps = [(129003, 3003), (132006, 4504), (136510, 90001), (226511, 1234)]
    frames = [Frame(None, number, *stamp, tick) for number, stamp in enumerate(stamps)]
    info = VideoInfo(96, 64, Fraction(32, 27), NTSC, tick)
    clip = write(tmp_path / name, moving_patch(4)[1], info, frames, tag="made by: 試験 %d")
    assert ffmpeg_times(clip) == [(pts * tick, duration * tick) for pts, duration in stamps]
    assert read(clip)[0].info.pixel_aspect == Fraction(32, 27)
    assert read_tag(clip) == "made by: 試験 %d"
    clip.write_bytes(clip.read_bytes()[:-100])
    assert read_tag(clip) is None


def test_several_threads_write_the_same_masks(tmp_path):
    masks = moving_patch(6, 1920, 1080)[1]
    clip = write(tmp_path / "a.mp4", masks, threads=8)
    assert np.array_equal(read_clip(clip, 1920, 1080) >= 128, masks > 0)


@pytest.mark.parametrize("name", ["source.mov", "source.mkv"])
def test_prores_has_the_sources_timecode_and_exact_rate(tmp_path, name):
    source = pattern(tmp_path / name, *H264, "-timecode", "01:00:59;20", rate=NTSC)
    video, frames = read(source, start=12)
    clip = write(tmp_path / "matte.mov", moving_patch(18)[1], video.info, frames)
    assert ffmpeg_times(clip) == [(number / NTSC, 1 / NTSC) for number in range(18)]
    with av.open(clip) as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.average_rate) == ("prores", NTSC)
        assert stream.metadata["timecode"] == "01:01:00;04"


@pytest.mark.parametrize(
    ("first", "rate", "number", "expected"),
    [
        ("10:00:00:00", 25, 1526, "10:01:01:01"),
        ("23:59:59:23", Fraction(24000, 1001), 1, "00:00:00:00"),
        ("00:00:00;00", NTSC, 1799, "00:00:59;29"),
        ("00:00:00;00", NTSC, 1800, "00:01:00;02"),
        ("00:00:00;00", NTSC, 17982, "00:10:00;00"),
        ("00:00:00;00", 2 * NTSC, 3600, "00:01:00;04"),
        ("00:00:00;00", 25, 0, None),
        ("noon", 25, 0, None),
    ],
)
def test_timecodes(first, rate, number, expected):
    assert timecode_at(VideoInfo(2, 2, rate=rate, timecode=first), Frame(None, number, 0, 1, 1)) == expected


def test_pngs_are_numbered_as_their_frames(tmp_path):
    masks, frames = moving_patch(2)[1], [Frame(None, number, number, 1, 1) for number in (1001, 1003)]
    write(tmp_path / "matte.####.png", masks, frames=frames, tag="ours")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["matte.1001.png", "matte.1003.png"]
    with Image.open(tmp_path / "matte.1003.png") as image:
        assert np.array_equal(image, masks[1])
        assert image.text == {"Comment": "ours"}
    assert read_tag(tmp_path / "matte.1003.png") == "ours"
    with pytest.raises(UsageError, match=r"one\.png: a PNG holds one frame"):
        write(tmp_path / "one.png", masks)


@pytest.mark.parametrize("name", [*MOVIES, "a.png"])
@pytest.mark.parametrize(
    "stored",
    [
        "scale=out_color_matrix=bt709,format=yuv420p",
        "scale=1280:720:out_color_matrix=bt601,format=yuv420p",
        "scale=97:63:out_range=full,format=yuv420p",
        "format=bgr0",
    ],
)
def test_pictures_keep_their_colours(tmp_path, stored, name):
    source = write_clip(tmp_path / "source.mkv", moving_patch(1)[0], "-vf", stored, "-c:v", "ffv1")
    video, (frame,) = read(source)
    with Writer(tmp_path / name, video.info) as writer:
        writer.write(frame, frame.picture)
    seen = read_clip(tmp_path / name, video.info.width, video.info.height, "rgb24")[0]
    assert np.abs(np.median(seen - rgb(frame.picture), axis=(0, 1))).max() < 3.5


def test_pictures_may_change_their_encoding(tmp_path):
    pictures = moving_patch(1)[0]
    video, (frame,) = read(write_clip(tmp_path / "source.mp4", pictures))
    with Writer(tmp_path / "a.mkv", video.info) as writer:
        writer.write(frame, frame.picture)
        writer.write(Frame(None, 1, frame.duration, frame.duration, frame.time_base), Picture.from_rgb(pictures[0]))
    frames = frames_of(tmp_path / "a.mkv")
    assert np.abs(rgb(frames[1].picture) - pictures[0]).max() < 3
    assert times(frames) == [0, Fraction(1, 25)]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("name", [*MOVIES, "a.png"])
def test_a_full_disk_names_the_output(tmp_path, name):
    (tmp_path / name).symlink_to("/dev/full")
    with pytest.raises(SkinsegError, match=f"{name}: cannot be written: No space left"):
        write(tmp_path / name, moving_patch(1)[1])


def test_other_files_have_no_tag(tmp_path):
    (tmp_path / "text.mp4").write_text("no video")
    others = [pattern(tmp_path / "a.mp4", frames=1), pattern(tmp_path / "a.png", frames=1), tmp_path / "text.mp4"]
    assert [read_tag(path) for path in [*others, tmp_path / "missing.mov"]] == [None] * 4
