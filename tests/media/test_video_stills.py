"""Pictures, masks and image sequences, as people's programs save them."""

from fractions import Fraction

import numpy as np
import pytest
from PIL import Image, ImageCms

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.labels import read_label
from skinseg_cli.media.read.images import read_image
from tests.conftest import moving_patch
from tests.media.video_tools import frames_of, read, rgb, times

Y, X = np.mgrid[:64, :96]
SKIN = (X - 35) ** 2 + (Y - 30) ** 2 < 22**2
CLEAN = SKIN * np.uint8(255)
UNSURE = np.where((X > 50) & (X < 77) & (Y > 21) & (Y < 45), np.uint8(128), CLEAN)
PHOTO = moving_patch(1)[0][0]


def saved(path, image, **options):
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(path, **options)
    return path


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.jpg"])
def test_exif_turns_pictures_and_masks_upright(tmp_path, name):
    (exif := Image.Exif())[0x0112] = 6  # stored a quarter turn anticlockwise
    path = saved(tmp_path / name, np.rot90(CLEAN), exif=exif)
    assert np.array_equal(read_label(path), CLEAN)
    assert np.array_equal(read_image(path)[..., 0] > 128, SKIN)


def test_deep_grey_cmyk_and_transparent_pictures(tmp_path):
    assert np.array_equal(read_image(saved(tmp_path / "a.png", UNSURE * np.uint16(257)))[..., 1], UNSURE)
    assert np.array_equal(read_image(saved(tmp_path / "a.tif", Image.fromarray(PHOTO).convert("CMYK"))), PHOTO)
    assert np.array_equal(read_image(saved(tmp_path / "a.png", np.dstack([PHOTO, CLEAN]))), PHOTO * SKIN[..., None])


def test_an_embedded_profile_is_obeyed(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    seen = read_image(saved(tmp_path / "a.png", PHOTO[..., ::-1].copy(), icc_profile=swapped))
    assert np.abs(seen.astype(int) - PHOTO).max() <= 1
    assert np.array_equal(read_image(saved(tmp_path / "a.png", PHOTO, icc_profile=b"broken")), PHOTO)


def test_unreadable_pictures_are_named(tmp_path):
    data = saved(tmp_path / "whole.png", PHOTO).read_bytes()
    for content, reason in [(b"", "empty"), (b"plain text", "not a picture"), (data[:2000], "truncated")]:
        (tmp_path / "a.png").write_bytes(content)
        with pytest.raises(SkinsegError, match=rf"a\.png: .*{reason}"):
            read_image(tmp_path / "a.png")
    with pytest.raises(SkinsegError, match=r"b\.png: No such file"):
        read_label(tmp_path / "b.png")


def test_a_still_is_one_frame_whatever_its_name(tmp_path):
    (frame,) = frames_of(saved(tmp_path / "100%d #1.png", PHOTO))
    assert frame.number == 0
    assert np.array_equal(rgb(frame.picture), PHOTO)


@pytest.mark.parametrize("pattern", ["v2.%d.png", "v2.%04d.png", "v2.####.png", "v2.*.png"])
def test_a_sequence_runs_in_numeric_order_across_gaps(tmp_path, pattern):
    for number in (9, 10, 12, 100):
        saved(tmp_path / f"v2.{number}.png", np.full((4, 6 + (number == 12), 3), number, np.uint8))
    saved(tmp_path / "v2.final.png", PHOTO)
    video, frames = read(tmp_path / pattern, fps=24)
    assert [(frame.number, rgb(frame.picture).mean()) for frame in frames] == [(n, n) for n in (9, 10, 12, 100)]
    assert times(frames) == [Fraction(n, 24) for n in (0, 1, 3, 91)]
    assert {frame.picture.width for frame in frames} == {video.info.width} == {6}
    assert [frame.number for frame in frames_of(tmp_path / pattern, start=10, end=100)] == [10, 12]


def test_a_sequence_needs_pictures_with_a_number_each(tmp_path):
    with pytest.raises(SkinsegError, match="no numbered picture"):
        frames_of(tmp_path / "%d.png")
    for name in ("1.png", "01.png"):
        saved(tmp_path / name, PHOTO)
    with pytest.raises(SkinsegError, match="the same number"):
        frames_of(tmp_path / "%d.png")
