"""Image files of many frames."""

from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

from skinseg_cli.errors import SkinsegError
from tests.conftest import moving_patch, read_clip, skinseg
from tests.media.video_tools import frames_of, read, rgb, times

PICTURES = moving_patch(4)[0]
DELAYS = [40, 100, 20, 60]


def animation(path, **options):
    first, *rest = map(Image.fromarray, PICTURES)
    first.save(path, save_all=True, append_images=rest, **{"duration": DELAYS, "lossless": True} | options)
    return path


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.avif"])
def test_every_frame_comes_at_its_own_time(tmp_path, name):
    frames = frames_of(animation(tmp_path / name, quality=100, subsampling="4:4:4", speed=10))
    assert np.abs([rgb(frame.picture) for frame in frames] - PICTURES).max() <= 2 * (name == "a.avif")
    assert times(frames) == [Fraction(ms, 1000) for ms in (0, 40, 140, 160)]
    assert frames[-1].duration * frames[-1].time_base == Fraction(60, 1000)
    assert [frame.number for frame in frames_of(tmp_path / name, start=Fraction("0.1"), end=3)] == [2]


@pytest.mark.parametrize(("name", "kind"), [("a.gif", "WEBP"), ("a.avifs", "AVIF"), ("stack.btf", "TIFF")])
def test_the_name_does_not_hide_frames(tmp_path, name, kind):
    assert len(frames_of(animation(tmp_path / name, format=kind, speed=10))) == 4


def test_pages_come_at_the_given_rate(tmp_path):
    frames = frames_of(animation(tmp_path / "a.tif"), fps=30)
    assert np.array_equal([rgb(frame.picture) for frame in frames], PICTURES)
    assert times(frames) == [Fraction(n, 30) for n in range(4)]


def test_previews_are_not_frames(tmp_path):
    assert len(frames_of(animation(tmp_path / "a.jpg", format="MPO"))) == 1
    frames = frames_of(animation(tmp_path / "a.png", default_image=True, duration=40))
    assert np.array_equal([rgb(frame.picture) for frame in frames], PICTURES[1:])
    thumbnail = Image.new("RGB", (8, 8))
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    Image.fromarray(PICTURES[0]).save(tmp_path / "a.tif", save_all=True, append_images=[thumbnail])
    assert np.array_equal([rgb(frame.picture) for frame in frames_of(tmp_path / "a.tif")], PICTURES[:1])


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_cut_animation_is_truncated(tmp_path, name):
    data = animation(clip := tmp_path / name).read_bytes()
    for end in (len(data) * 5 // 8, data.rfind(b"fcTL") - 4 if name == "a.png" else len(data) * 3 // 4):
        clip.write_bytes(data[:end])
        with pytest.raises(SkinsegError, match=f"{name}: truncated"):
            frames_of(clip)
        video, frames = read(clip, partial=True)
        assert len(frames) in {2, 3}
        assert "truncated" in video.notes[0]


def test_an_animation_is_not_one_frame_of_a_sequence(tmp_path):
    animation(tmp_path / "1.png")
    with pytest.raises(SkinsegError, match="holds several frames"):
        frames_of(tmp_path / "%d.png")


def test_a_batch_gives_an_animation_a_video_of_masks(tmp_path):
    skinseg("segment", animation(tmp_path / "a1.png"), "-o", tmp_path / "out", "--method", "static")
    assert len(read_clip(tmp_path / "out/a1.mp4")) == 4
