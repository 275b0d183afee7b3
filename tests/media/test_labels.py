"""Labels and masks, as people's programs save them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.label_colours import Legend
from skinseg_cli.media.labels import LabelReader, labelled_stills, numbered_labels, read_correction, read_label
from tests.conftest import moving_patch

Y, X = np.mgrid[:64, :96]
SKIN = (X - 35) ** 2 + (Y - 30) ** 2 < 22**2
CLEAN = SKIN * np.uint8(255)
UNSURE = np.where((X > 50) & (X < 77) & (Y > 21) & (Y < 45), np.uint8(128), CLEAN)
CLASSES = (UNSURE == 255) + 2 * (UNSURE == 128)  # 0 background, 1 skin, 2 a third class
PHOTO = moving_patch(1)[0][0]


def saved(path, image, **options):
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(path, **options)
    return path


def painted(*colours):
    return np.array(colours, np.uint8)[SKIN.astype(int)]


def three(*colours):
    return np.array(colours, np.uint8)[CLASSES]


def blurred(pixels, radius):
    return Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(radius))


def voc():
    image = Image.fromarray(three(0, 1, 255))
    image.putpalette([0, 0, 0, 128, 0, 0] + [0] * 3 * 253 + [224, 224, 192])
    return image


def read_with(path, *legend):
    return LabelReader(Legend(*legend)).read(path, CLEAN.shape, of="the clip")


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
    "brown.png": painted((0, 0, 0), (131, 110, 100)),
    "dim.png": painted(0, 38),
    "lossy_brown.jpg": painted((0, 0, 0), (131, 110, 100)),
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
    assert np.array_equal(read_label(saved(tmp_path / name, SAME_MASKS[name])), CLEAN)


def test_dont_care_survives_even_as_one_pixel(tmp_path):
    mask = UNSURE.copy()
    mask[2, 2] = 128
    for variant in (mask, np.dstack([mask] * 3), mask * np.uint16(257), Image.fromarray(mask).quantize(4)):
        assert np.array_equal(read_label(saved(tmp_path / "a.png", variant)), mask)


def test_dont_care_survives_jpeg(tmp_path):
    assert np.array_equal(read_label(saved(tmp_path / "a.jpg", UNSURE, quality=90)), UNSURE)
    assert np.mean(read_label(saved(tmp_path / "a.jpg", UNSURE)) != UNSURE) < 0.001


def test_ringing_and_soft_edges_are_not_dont_care(tmp_path):
    soft = Image.fromarray(CLEAN).filter(ImageFilter.GaussianBlur(1.5))
    for path in (saved(tmp_path / "a.jpg", CLEAN, quality=20), saved(tmp_path / "a.png", soft)):
        assert set(np.unique(read_label(path))) == {0, 255}
        assert np.mean(read_label(path) != CLEAN) < 0.01


@pytest.mark.parametrize(
    "paints",
    [
        [0, 1, 128],
        [(0, 0, 0), (255, 0, 0), (128, 128, 128)],
        [(0, 0, 0, 0), (255, 0, 0, 255), (128, 128, 128, 255)],
        [(0, 0, 0, 0), (0, 0, 0, 255), (128, 128, 128, 255)],
        [(0, 0, 0, 0), (255, 255, 255, 255), (128, 128, 128, 255)],
    ],
)
def test_dont_care_stays_apart_from_skin_of_any_paint(tmp_path, paints):
    label = read_label(saved(tmp_path / "a.png", three(*paints)))
    assert label.dtype == np.uint8
    assert np.array_equal(label, UNSURE)


def test_a_clear_layer_is_background_unless_it_is_a_correction(tmp_path):
    assert not read_label(saved(tmp_path / "a.png", painted(*[(255, 255, 255, 0)] * 2))).any()
    black_stroke = saved(tmp_path / "a.png", painted((0, 0, 0, 0), (0, 0, 0, 255)))
    assert np.array_equal(read_correction(black_stroke), painted(128, 0))


@pytest.mark.parametrize("radius", [1, 4, 12, 30])
@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
@pytest.mark.parametrize(("ground", "brush"), [(128, 255), (128, 0), (0, 128), (0, 255)])
def test_a_soft_brush_ends_half_way_through_its_edge(tmp_path, name, radius, ground, brush):
    distance = np.hypot(*np.mgrid[-240:240, -240:240])
    painting = np.where(distance < 110, np.uint8(brush), np.uint8(ground))
    label = read_label(saved(tmp_path / name, blurred(painting, radius)))
    margin = 2 + radius * (0.3 if 128 in (ground, brush) else 0.9)  # from black to white, the edge may be doubtful
    assert np.array_equal(*(each[np.abs(distance - 110) > margin] for each in (label, painting)))


RED, ORANGE = (250, 50, 83), (250, 125, 87)
OTHER_CLASSES = {  # the file, a part of the message, and the legend that reads it
    "voc.png": (voc(), r"index 1 \(128,0,0\); index 255 \(224,224,192\)", [(1,)], [(255,)]),
    "voc_by_colour.png": (voc(), "index 0", [(128, 0, 0)], [(224, 224, 192)]),
    "void.png": (three(0, 1, 255), "0; 1; 255", [(1,)], [(255,)]),
    "deep_void.png": (np.uint16([0, 1, 65535])[CLASSES], "0; 1; 255", [(1,)], [(255,)]),
    "indices.png": (three(0, 1, 2), "0; 1; 2", [(1,)], [(2,)]),
    "greys.png": (three(0, 255, 200), "0; 255; 200", [(255,)], [(200,)]),
    "greys.jpg": (three(0, 255, 70), "70", [(255,)], [(70,)]),
    "soft_greys.png": (blurred(three(0, 255, 70), 0.7), "70", [(255,)], [(70,)]),
    "similar.png": (three((0, 0, 0), RED, ORANGE), "250,50,83; 250,125,87", [RED], [ORANGE]),
    "similar.jpg": (three((0, 0, 0), RED, ORANGE), "and more", [RED], [ORANGE]),
    "shades.png": (three((0, 0, 0), (255, 0, 0), (128, 0, 0)), "128,0,0", [(255, 0, 0)], [(128, 0, 0)]),
    "on_white.png": (three((255, 255, 255), RED, (128, 128, 128)), "255; 250,50,83", [RED], [(128,)]),
    "on_clear.png": (three((0, 0, 0, 0), (*RED, 255), (*ORANGE, 255)), "250,125,87", [RED], [ORANGE]),
}


@pytest.mark.parametrize("name", OTHER_CLASSES)
def test_a_third_class_is_shown_to_the_user_and_read_as_declared(tmp_path, name):
    picture, found, skin, dont_care = OTHER_CLASSES[name]
    path = saved(tmp_path / name, picture)
    with pytest.raises(SkinsegError, match=f"{name}: has several colours: .*{found}.*--skin-colour"):
        read_with(path)
    blended = name.endswith("jpg") or name.startswith("soft")
    assert np.mean(read_with(path, skin, dont_care) != UNSURE) <= 0.03 * blended


@given(st.tuples(*[st.integers(0, 255)] * 3), st.tuples(*[st.integers(0, 255)] * 3))
def test_no_two_colours_are_ever_merged(tmp_path, one, other):
    path = saved(tmp_path / "a.png", three((0, 0, 0), one, other))
    if len({(0, 0, 0), one, other}) == 3:
        assert np.array_equal(read_with(path, [one], [other]), UNSURE)
        if not any(min(colour) >= 100 and max(colour) <= 140 for colour in (one, other)):
            with pytest.raises(SkinsegError, match="several colours"):
                read_label(path)


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
@pytest.mark.parametrize("picture", [PHOTO, PHOTO[..., 1], PHOTO * (X < 30)[..., None]], ids=["colour", "grey", "dark"])
def test_a_photograph_is_no_label(tmp_path, name, picture):
    with pytest.raises(SkinsegError, match=r"has several colours.*paint the skin white"):
        read_label(saved(tmp_path / name, picture))


def test_labels_of_one_colour_each_must_agree_on_it(tmp_path):
    reader = LabelReader(Legend())
    paths = [saved(tmp_path / f"{n}.png", painted((0, 0, 0), c)) for n, c in enumerate([RED, (255,) * 3, RED, ORANGE])]
    for path in paths[:3]:
        assert np.array_equal(reader.read(path, CLEAN.shape, of="the clip"), CLEAN)
    with pytest.raises(SkinsegError, match=r"3\.png: .* 250,125,87, but 0\.png in 250,50,83"):
        reader.read(paths[3], CLEAN.shape, of="the clip")


def test_frames_are_numbered_plainly_or_as_cvat_does(tmp_path):
    for name in ("7.png", "0010.PNG", "frame_000006.png", "7.xcf", "notes.txt", "._3.png"):
        (tmp_path / name).touch()
    names = {number: path.name for number, path in numbered_labels(tmp_path).items()}
    assert names == {6: "frame_000006.png", 7: "7.png", 10: "0010.PNG"}


def test_stills_pair_with_their_masks(tmp_path):
    for name in ("images/a.b.JPG", "images/._a.b.JPG", "images/Thumbs.db", "masks/a.b.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert labelled_stills(tmp_path) == [(tmp_path / "images/a.b.JPG", tmp_path / "masks/a.b.png")]
    for name, reason in [("masks/c.png", "no picture"), ("images/d.png", "no mask"), ("images/a.b.png", "same name")]:
        (tmp_path / name).touch()
        with pytest.raises(SkinsegError, match=f"{name}: has .*{reason}"):
            labelled_stills(tmp_path)
