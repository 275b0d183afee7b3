"""Labels and masks, as people's programs save them."""

import numpy as np
import pytest
from PIL import Image, ImageFilter

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.labels import labelled_stills, read_mask
from tests.conftest import moving_patch

Y, X = np.mgrid[:64, :96]
SKIN = (X - 35) ** 2 + (Y - 30) ** 2 < 22**2
CLEAN = SKIN * np.uint8(255)
UNSURE = np.where((X > 50) & (X < 77) & (Y > 21) & (Y < 45), np.uint8(128), CLEAN)
PHOTO = moving_patch(1)[0][0]


def saved(path, image, **options):
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(path, **options)
    return path


def painted(*colours):
    return np.array(colours, np.uint8)[SKIN.astype(int)]


def indexed(*palette):
    image = Image.fromarray(SKIN.astype(np.uint8))
    image.putpalette(palette)
    return image


SAME_MASKS = {
    "zero_one.png": SKIN.astype(np.uint8),
    "one_bit.png": SKIN,
    "deep.png": SKIN * np.uint16(65535),
    "deep_255.png": SKIN * np.uint16(255),
    "deep_one.png": SKIN.astype(np.uint16),
    "float.tif": SKIN.astype(np.float32),
    "rgb.bmp": painted((0, 0, 0), (255, 255, 255)),
    "rgb_one.png": painted((0, 0, 0), (1, 1, 1)),
    "red.png": painted((0, 0, 0), (255, 0, 0)),
    "opaque.png": painted((0, 0, 0, 255), (255, 255, 255, 255)),
    "white_on_clear.png": painted((255, 255, 255, 0), (255, 255, 255, 255)),
    "black_on_clear.png": painted((0, 0, 0, 0), (0, 0, 0, 255)),
    "faint_on_clear.png": painted((0, 0, 0, 0), (255, 0, 0, 100)),
    "cut_out.png": np.dstack([PHOTO, CLEAN]),
    "palette.png": indexed(0, 0, 0, 255, 255, 255),
    "dark_red_palette.png": indexed(0, 0, 0, 128, 0, 0),
    "palette.gif": CLEAN,
    "lossy.jpg": CLEAN,
    "lossy_rgb.jpg": painted((0, 0, 0), (255, 255, 255)),
    "lossy_red.jpg": painted((0, 0, 0), (255, 0, 0)),
    "lossy.webp": CLEAN,
}


@pytest.mark.parametrize("name", SAME_MASKS)
def test_a_mask_reads_the_same_however_it_was_saved(tmp_path, name):
    assert np.array_equal(read_mask(saved(tmp_path / name, SAME_MASKS[name])), CLEAN)


def test_dont_care_survives_even_as_one_pixel(tmp_path):
    mask = UNSURE.copy()
    mask[2, 2] = 128
    for variant in (mask, np.dstack([mask] * 3), mask * np.uint16(257), Image.fromarray(mask).quantize(4)):
        assert np.array_equal(read_mask(saved(tmp_path / "a.png", variant)), mask)


def test_dont_care_survives_jpeg(tmp_path):
    assert np.array_equal(read_mask(saved(tmp_path / "a.jpg", UNSURE, quality=90)), UNSURE)
    assert np.mean(read_mask(saved(tmp_path / "a.jpg", UNSURE)) != UNSURE) < 0.001


def test_ringing_and_soft_edges_are_not_dont_care(tmp_path):
    soft = Image.fromarray(CLEAN).filter(ImageFilter.GaussianBlur(1.5))
    for path in (saved(tmp_path / "a.jpg", CLEAN, quality=20), saved(tmp_path / "a.png", soft)):
        assert set(np.unique(read_mask(path))) == {0, 255}
        assert np.mean(read_mask(path) != CLEAN) < 0.01


def test_a_picture_of_many_colours_or_classes_is_no_mask(tmp_path):
    for name, picture in [("a.png", PHOTO), ("a.jpg", PHOTO), ("classes.png", UNSURE // 100)]:
        with pytest.raises(SkinsegError, match=f"{name}: has several"):
            read_mask(saved(tmp_path / name, picture))


def test_stills_pair_with_their_masks(tmp_path):
    for name in ("images/a.b.JPG", "images/._a.b.JPG", "images/Thumbs.db", "masks/a.b.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert labelled_stills(tmp_path) == [(tmp_path / "images/a.b.JPG", tmp_path / "masks/a.b.png")]
    for name, reason in [("masks/c.png", "no picture"), ("images/d.png", "no mask"), ("images/a.b.png", "same name")]:
        (tmp_path / name).touch()
        with pytest.raises(SkinsegError, match=f"{name}: has .*{reason}"):
            labelled_stills(tmp_path)
