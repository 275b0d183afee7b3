"""The guided method with its real network, on scenes made from the demo clip's first labelled frame."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from conftest import DEMO, ROOT

import skinseg_cli
from skinseg_cli.colour.prior import load_prior, save_prior
from skinseg_cli.config import PACES
from skinseg_cli.guide import network
from skinseg_cli.records import Encoding, Picture

LABEL = cv2.imread(str(ROOT / "tests/data/demo_labels/demo/000004.png"), cv2.IMREAD_GRAYSCALE)


@pytest.fixture(scope="module")
def face():
    return next(skinseg_cli.segment(DEMO, start=4, method="static")).rgb()


def run(pictures, **settings):
    segmenter = skinseg_cli.Segmenter(light=False, **settings)
    return [segmenter.segment(np.ascontiguousarray(picture)) for picture in pictures]


def keys_of(pictures, **settings):
    return [result.frame for result in run(pictures, **settings) if result.metrics.key_age == 0]


def f1(mask, label=LABEL):
    return 2 * (mask[label == 255] > 0).sum() / ((mask[label != 128] > 0).sum() + (label == 255).sum())


@pytest.mark.parametrize("quality", PACES)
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


def test_no_mask_survives_a_cut(face):
    results = run([face] * 3 + [face[::-1, ::-1]] * 2 + [np.zeros_like(face)])
    assert [result.metrics.cut for result in results] == [True, False, False, True, False, True]
    assert np.array_equal(results[3].mask, run([face[::-1, ::-1]])[0].mask)
    assert not results[5].mask.any()


def test_a_fade_is_no_cut(face):
    results = run([(face * 0.9**number).astype(np.uint8) for number in range(12)])
    assert not any(result.metrics.cut for result in results[1:])


def test_the_mask_keeps_up_between_key_frames_and_only_by_motion(face):
    pan = [np.roll(face, 4 * number, 1) for number in range(10)]
    settings = {"key_interval": 100, "key_change": 1000}
    carried, left = run(pan, **settings), run(pan, motion=False, **settings)
    assert [result.metrics.key_age for result in carried] == list(range(10))
    assert f1(carried[-1].mask, np.roll(LABEL, 36, 1)) > f1(carried[0].mask) - 0.03
    assert f1(left[-1].mask, np.roll(LABEL, 36, 1)) < 0.75


def test_key_frames_come_with_change_and_within_their_budget(face):
    rng, pace = np.random.default_rng(0), PACES["balanced"]
    grainy = [(face + rng.integers(-35, 36, (*face.shape[:2], 1))).clip(0, 255).astype(np.uint8) for _ in range(60)]
    assert 60 * pace.key_share < len(keys_of(grainy)) <= 60 * pace.key_share + 7  # six are in hand at the start
    assert keys_of(grainy, key_change=1000) == list(range(0, 60, pace.key_interval))
    assert keys_of([face] * 30) == [0]


def spectrum(signal, rate=30):
    power = np.abs(np.fft.rfft((signal - np.mean(signal)) * np.hanning(len(signal)), 8 * len(signal))) ** 2
    beats = 60 * np.fft.rfftfreq(8 * len(signal), 1 / rate)
    band = (beats >= 42) & (beats <= 240)
    return beats[band], power[band]


def still_face(face, pulse, frames=300):
    """Twenty seconds would be usual; ten keep the test quick."""
    rng, skin = np.random.default_rng(0), (LABEL > 0)[..., None] * np.float32([0, 1, 0])
    noise = rng.normal(0, 4, (len(face) + frames, *face.shape[1:])).astype(np.float32)
    for number in range(frames):
        beat = np.float32(pulse * np.sin(2 * np.pi * 68 / 60 * number / 30))
        yield (face + beat * skin + noise[rng.permutation(len(noise))[: len(face)]] + 0.5).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("quality", ["balanced", "best"])
def test_a_pulse_of_half_a_level_comes_through_as_under_a_fixed_mask(face, quality):
    results = run(still_face(face, 0.5), quality=quality)
    fixed = results[0].mask > 0
    ratios = []
    for green in ([r.metrics.mean_rgb[1] for r in results], [r.rgb()[..., 1][fixed].mean() for r in results]):
        beats, power = spectrum(np.array(green))
        assert beats[power.argmax()] == pytest.approx(68, abs=1)
        near = np.abs(beats - 68) < 12
        ratios.append(10 * np.log10(power[near].sum() / power[~near].sum()))
    assert ratios[0] > ratios[1] - 1


def test_key_frames_fake_no_heartbeat(face):
    results = run(still_face(face, 0), key_interval=24)
    beats, power = spectrum(np.array([result.metrics.mean_rgb[1] for result in results]))
    assert power[np.abs(beats - 75) < 2].max() < 5 * np.mean(power)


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


def test_a_users_mask_is_the_first_and_leaves_no_ghost(face, tmp_path):
    given = np.zeros_like(LABEL)
    given[-20:, :20] = 255
    cv2.imwrite(str(tmp_path / "first.png"), given)
    first, second = run([face] * 2, init=str(tmp_path / "first.png"))
    assert np.array_equal(first.mask, given)
    assert not second.mask[given > 0].any()


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (700, 3), (33, 47)])
def test_any_shape_gets_a_mask(shape):
    noise = np.random.default_rng(0).integers(0, 256, (3, *shape, 3), np.uint8)
    assert [result.mask.shape for result in run(noise)] == [shape] * 3


def test_the_guide_sees_non_square_pixels_undistorted():
    wide_dvd = Picture((), 720, 480, Encoding.BT601, 1, pixel_aspect=32 / 27)
    assert network.input_size(wide_dvd, 384) == (512, 288)


def test_a_gpu_provider_is_preferred_where_installed(monkeypatch):
    installed = ["AzureExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(network.onnxruntime, "get_available_providers", lambda: installed)
    assert network.providers() == ["CUDAExecutionProvider", "CPUExecutionProvider"]


def test_a_face_that_enters_a_quiet_scene_is_found_without_waiting_for_the_interval(face):
    empty = np.full_like(face, 110)
    x, y, width, height = cv2.boundingRect(LABEL)
    entered = empty.copy()
    entered[:height, :width] = face[y : y + height, x : x + width]
    results = run([empty] * 30 + [entered], key_interval=100)
    assert results[-1].metrics.key_age == 0
    assert results[-1].mask.any()


def test_every_picture_of_a_slide_show_is_a_cut():
    rng = np.random.default_rng(0)
    slides = [cv2.resize(rng.integers(0, 256, (6, 8, 3), np.uint8), (160, 120)) for _ in range(20)]
    assert all(result.metrics.cut for result in run(slides, method="static"))


def test_motion_is_seen_in_the_lit_part_of_a_dark_scene():
    stage = np.zeros((8, 240, 320, 3), np.uint8)
    stage[:, 80:160, 120:200] = 140
    for number, picture in enumerate(stage):
        picture[100:130, 125 + 4 * number : 150 + 4 * number] = 200
    assert keys_of(stage, key_interval=1) == list(range(8))


def test_a_prior_with_its_own_k_does_not_move_the_guides_threshold(face, tmp_path):
    save_prior(replace(load_prior(), K=1.0), tmp_path / "strict.npz")
    assert np.array_equal(run([face], prior=tmp_path / "strict.npz")[0].mask, run([face])[0].mask)
