"""Painted frames, on a made-up scene: two actors of one skin colour, one of them with a neck that `static` misses."""

import cv2
import numpy as np
import pytest
from conftest import BACKDROP, SKIN

from skinseg_cli import Segmenter, SkinsegError

HEIGHT, WIDTH, LAST = 120, 200, 60
SHADE = (70, 75, 60)
TEXTURE = cv2.resize(np.random.default_rng(0).uniform(-1, 1, (HEIGHT // 6, WIDTH // 6)), (WIDTH, HEIGHT))[..., None]


def disc(x, y, radius):
    ys, xs = np.indices((HEIGHT, WIDTH))
    return np.hypot(xs - x, ys - y) < radius


def lead(number):
    return disc(30 + 1.3 * number, 30 + 0.2 * number, 16)


def neck(number):
    return disc(30 + 1.3 * number, 52 + 0.2 * number, 9) & ~lead(number)


def extra(number):
    """He comes in from the right, and ends where the lead began."""
    return disc(225 - 3.2 * number, 98 - max(number - 45, 0) * 4, 13)


def scene(number, light=1.0):
    rgb = BACKDROP + 25 * TEXTURE + 30 * disc(150, 10, 60)[..., None]
    rgb[neck(number)], rgb[lead(number) | extra(number)] = SHADE, SKIN
    return (light * rgb + np.random.default_rng(number).normal(0, 2, rgb.shape)).clip(0, 255).astype(np.uint8)


def painted(base=128, *, black=None, white=None):
    label = np.broadcast_to(base, (HEIGHT, WIDTH)).astype(np.uint8)
    for where, value in ((black, 0), (white, 255)):
        if where is not None:
            label[where] = value
    return label


@pytest.fixture
def run(tmp_path):
    def run(corrections, frames=None, **options):
        for number, label in corrections.items():
            cv2.imwrite(str(tmp_path / f"{number}.png"), label)
        segmenter = Segmenter(method="static", light=False, corrections=tmp_path, **options)
        return [segmenter.segment(rgb) for rgb in frames or map(scene, range(LAST + 1))]

    return run


def overlap(result, expected):
    return np.sum((result.mask > 0) & expected) / np.sum((result.mask > 0) | expected)


def test_without_paint_both_actors_are_marked_and_the_neck_is_not(run):
    assert overlap(run({})[LAST], lead(LAST) | extra(LAST)) == 1


@pytest.mark.parametrize(
    "label",
    [painted(black=disc(33, 35, 32)), painted(0)],
    ids=["a rough blob", "an exported mask, edited"],
)
def test_an_actor_painted_out_stays_out_and_a_newcomer_is_marked(run, label):
    for number, result in enumerate(run({0: label})):
        assert np.array_equal(result.mask > 0, extra(number)) or overlap(result, extra(number)) > 0.97, number
        assert not result.mask[lead(number)].any()


@pytest.mark.parametrize("base", [128, 255 * lead(0)], ids=["a stroke", "an exported mask, edited"])
def test_a_neck_painted_in_stays_in(run, base):
    result = run({0: painted(base, white=neck(0))})[LAST]
    assert np.mean(result.mask[neck(LAST)] > 0) > 0.9
    assert overlap(result, lead(LAST) | neck(LAST) | extra(LAST)) > 0.95


def test_paint_holds_exactly_on_its_frame_and_not_before(run):
    label = painted(black=disc(25, 25, 7), white=disc(150, 60, 1.5))
    before, on = run({1: label}, [scene(0), scene(1)], soft=True)
    assert np.array_equal(before.mask > 0, lead(0))
    assert np.array_equal(on.mask, np.where(label == 128, 255 * lead(1), label))
    assert np.array_equal(on.matte[label != 128], label[label != 128])


def test_a_stroke_on_a_plain_surface_neither_fades_nor_spreads(run):
    frames = [np.full_like(scene(0), BACKDROP) + np.uint8(number % 3) for number in range(LAST + 1)]
    assert overlap(run({0: painted(white=disc(99, 60, 12))}, frames)[LAST], disc(99, 60, 12)) > 0.9


def test_a_mask_that_was_not_edited_changes_nothing(run):
    frames = [scene(number) for number in range(4)]
    plain = run({}, frames, soft=True)
    assert np.array_equal([r.matte for r in run({0: plain[0].mask}, frames, soft=True)], [r.matte for r in plain])


@pytest.mark.parametrize("ground", [(0, 0, 0, 0), (128, 128, 128, 255)], ids=["clear", "grey"])
@pytest.mark.parametrize("black", [(0, 0, 0), (20, 20, 20), (32, 31, 35)])
def test_any_black_takes_skin_out_and_the_rest_is_unpainted(run, ground, black):
    layer = np.where(lead(30)[..., None], (*black, 255), ground).astype(np.uint8)
    assert np.array_equal(run({0: layer}, [scene(30)])[0].mask > 0, extra(30))


@pytest.mark.parametrize("black", [(10, 10, 10), (32, 31, 35)])
@pytest.mark.parametrize("white", [(255, 255, 255), (250, 250, 250), (0, 0, 0)])
def test_any_black_takes_skin_out_of_an_exported_mask(run, black, white):
    edited = np.where(lead(30)[..., None], black, extra(30)[..., None] * white).astype(np.uint8)
    edited[extra(30) & extra(32)] = 255 * any(white)
    assert np.array_equal(run({0: edited}, [scene(30)])[0].mask > 0, extra(30) & any(white))


def test_an_erased_layer_is_not_taken_for_a_mask(run):
    with pytest.raises(SkinsegError, match=r"0\.png: is wholly clear"):
        run({0: np.where(neck(0)[..., None], (255, 255, 255, 0), 0).astype(np.uint8)})


@pytest.mark.parametrize("base", [128, 255 * lead(0)], ids=["strokes", "an exported mask, edited"])
def test_thin_strokes_last(run, base):
    black, white = np.zeros((2, HEIGHT, WIDTH), bool)
    black[29:31, 20:40] = white[80:82, 100:140] = True
    after = run({0: painted(base, black=black, white=white)}, [scene(0)] * 2)[1].mask > 0
    assert after[black].mean() < 0.3
    assert after[white].mean() > 0.7


def test_a_mask_of_class_indices_still_marks_its_class(run):
    assert np.array_equal(run({0: neck(0).astype(np.uint8)}, [scene(0)])[0].mask > 0, neck(0))


@pytest.mark.parametrize("grey", [100, 188])
def test_a_wrong_grey_does_not_make_the_whole_frame_skin(run, grey):
    with pytest.raises(SkinsegError, match=r"0\.png: is mostly a grey that is not mid-grey"):
        run({0: painted(grey, black=lead(0))})


def test_a_later_correction_overrides_only_where_it_paints(run):
    first = painted(black=lead(0), white=neck(0))
    results = run({0: first, 5: painted(white=lead(5))}, [scene(number) for number in range(9)])
    assert overlap(results[4], neck(4)) > 0.8
    assert overlap(results[8], lead(8) | neck(8) | extra(8)) > 0.93


@pytest.mark.parametrize("haze", [0.3, 0.6, 1])
@pytest.mark.parametrize("length", [1, 3])
def test_white_paint_outlasts_a_flash_that_washes_the_picture_out(run, haze, length):
    frames = [scene(number) for number in range(12)]
    frames[3 : 3 + length] = [(255 * haze + (1 - haze) * rgb).astype(np.uint8) for rgb in frames[3 : 3 + length]]
    assert np.mean(run({0: painted(white=neck(0))}, frames)[11].mask[neck(11)] > 0) > 0.9


def test_paint_outlasts_a_flash_but_not_a_cut(run):
    frames = [scene(0), scene(1, light=1.25), scene(2), scene(2)[::-1, ::-1]]
    *_, flashed, cut = run({0: painted(black=lead(0), white=neck(0))}, frames)
    assert overlap(flashed, neck(2)) > 0.8
    assert cut.metrics.cut
    assert np.array_equal(cut.mask > 0, lead(2)[::-1, ::-1])


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (700, 3), (33, 47)])
def test_any_shape_can_be_painted(run, shape):
    frames = [np.zeros((*shape, 3), np.uint8)] * 2
    assert run({0: np.full(shape, 255, np.uint8)}, frames)[1].mask.all()
