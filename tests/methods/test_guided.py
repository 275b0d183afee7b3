"""The guided method with its real network, on scenes made from the demo clip's first labelled frame."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from conftest import DEMO, ROOT

import skinseg_cli
from skinseg_cli.colour.prior import load_prior, save_prior
from skinseg_cli.config import PRESETS

LABEL = cv2.imread(str(ROOT / "tests/data/demo_labels/demo/000004.png"), cv2.IMREAD_GRAYSCALE)


@pytest.fixture(scope="module")
def face():
    return next(skinseg_cli.segment(DEMO, start=4, method="static")).rgb()


def run(pictures, **settings):
    segmenter = skinseg_cli.Segmenter(light=False, **settings)
    return [segmenter.segment(np.ascontiguousarray(picture)) for picture in pictures]


def f1(mask, label=LABEL):
    return 2 * (mask[label == 255] > 0).sum() / ((mask[label != 128] > 0).sum() + (label == 255).sum())


@pytest.mark.parametrize("quality", PRESETS)
def test_it_finds_the_face_and_not_the_orange_suit(face, quality):
    assert f1(run([face], quality=quality)[0].mask) > 0.85


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda rgb: rgb // 7, id="dim"),
        pytest.param(lambda rgb: cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None].repeat(3, 2), id="black and white"),
        pytest.param(lambda rgb: (rgb * (0.65, 1, 0.65)).astype(np.uint8), id="green"),
    ],
)
def test_it_needs_neither_brightness_nor_true_colour(face, change):
    assert f1(run([change(face)])[0].mask) > 0.75


@pytest.mark.parametrize("quality", ["balanced", "best"])
def test_no_mask_survives_a_cut(face, quality):
    results = run([face] * 3 + [face[::-1, ::-1]] * 2 + [np.zeros_like(face)], quality=quality)
    assert [result.metrics.cut for result in results] == [True, False, False, True, False, False]
    assert np.array_equal(results[3].mask, run([face[::-1, ::-1]], quality=quality)[0].mask)
    assert not results[5].mask.any()


def test_a_fade_is_no_cut(face):
    results = run([(face * 0.9**number).astype(np.uint8) for number in range(12)])
    assert not any(result.metrics.cut for result in results[1:])


@pytest.mark.parametrize("setting", [{"K": 0.3}, {"a_fg": 0.1}, {"a_bg": 0.1}], ids=str)
def test_the_papers_settings_act(setting):
    default, changed = ([result.mask for result in skinseg_cli.segment(DEMO, **chosen)] for chosen in ({}, setting))
    assert not np.array_equal(default, changed)


def test_a_matte_leaves_the_mask_alone_and_is_solid_away_from_its_edge(face):
    hard, soft = run([face])[0], run([face], soft=True)[0]
    assert np.array_equal(hard.mask, soft.mask)
    assert np.mean((soft.matte > 127) != (hard.mask > 0)) < 0.003
    assert np.median(soft.matte[hard.mask > 0]) == 255
    assert 0 < np.mean((soft.matte > 0) & (soft.matte < 255)) < 0.06


def test_a_users_mask_is_a_correction_of_the_first_frame(face, tmp_path):
    given = np.zeros_like(LABEL)
    given[-20:, :20] = 255
    cv2.imwrite(str(tmp_path / "first.png"), given)
    first, second = run([face] * 2, init=str(tmp_path / "first.png"))
    assert np.array_equal(first.mask, given)
    assert f1(second.mask, given) > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (700, 3), (33, 47)])
@pytest.mark.parametrize("quality", ["balanced", "best"])
def test_any_shape_gets_a_mask(shape, quality):
    noise = np.random.default_rng(0).integers(0, 256, (3, *shape, 3), np.uint8)
    assert [result.mask.shape for result in run(noise, quality=quality)] == [shape] * 3


def test_every_picture_of_a_slide_show_is_a_cut():
    rng = np.random.default_rng(0)
    slides = [cv2.resize(rng.integers(0, 256, (6, 8, 3), np.uint8), (160, 120)) for _ in range(20)]
    assert all(result.metrics.cut for result in run(slides, method="static"))


def test_a_prior_with_its_own_k_does_not_move_the_guides_threshold(face, tmp_path):
    save_prior(replace(load_prior(), K=1.0), tmp_path / "strict.npz")
    assert np.array_equal(run([face], prior=tmp_path / "strict.npz")[0].mask, run([face])[0].mask)
