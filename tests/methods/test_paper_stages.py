"""The `paper` method as a whole: starting, following the light, and starting again."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.colour.prior import load_prior
from skinseg_cli.config import Config
from skinseg_cli.methods.choose import make_method
from skinseg_cli.records import Picture
from tests.conftest import BACKDROP, SKIN

FACE, ELSEWHERE = np.s_[20:44, 24:48], np.s_[20:44, 68:88]
GREEN, WOOD = (70, 170, 90), (190, 125, 80)


def scene(*patches, light=1.0, seed=0):
    """Patches of (place, colour) on the backdrop."""
    rgb = np.full((64, 96, 3), BACKDROP, float)
    for place, colour in patches:
        rgb[place] = colour
    return (rgb * light + np.random.default_rng(seed).normal(0, 2, rgb.shape)).clip(0, 255).astype(np.uint8)


def mask_of(*places):
    mask = np.zeros((64, 96), np.uint8)
    for place in places:
        mask[place] = 255
    return mask


def overlap(result, *places):
    return np.sum(result.mask & mask_of(*places)) / np.sum(result.mask | mask_of(*places))


def run(frames, *, cuts=(), guide=None, first_mask=None, soft=False, **settings):
    """`guide` stands in for the network: it gives a frame number's mask."""
    config = Config(**{"method": "paper", "init": "guide" if guide else "prior"} | settings)
    method = make_method(config, load_prior(), first_mask=first_mask, soft=soft)
    return [
        method.segment(
            SimpleNamespace(picture=Picture.from_rgb(rgb), cut=n in (0, *cuts), guide_evidence=lambda n=n: guide(n))
        )
        for n, rgb in enumerate(frames)
    ]


def stages(results):
    return [result.stage.value for result in results]


def test_it_starts_as_static_then_learns_for_n_plus_two_frames_then_tracks():
    frames = [scene((FACE, SKIN), seed=seed) for seed in range(9)]
    results = run(frames, n=4)
    assert stages(results) == ["start"] + ["learning"] * 5 + ["tracking"] * 3
    assert np.array_equal(results[0].mask, run(frames, method="static")[0].mask)
    assert min(overlap(result, FACE) for result in results) > 0.98
    # Skin's (200, 140, 115) has a hue of 17.6°, which is 0.549 with red at a half.
    assert results[-1].parameters[:3] == pytest.approx([0.549, 85 / 200, 200 / 255], abs=0.01)


@pytest.mark.parametrize("gains", [(0.6, 1, 0.7), (0.7, 0.95, 1.4), (0.2, 0.2, 0.2)])
def test_it_follows_a_light_that_loses_static_and_a_frozen_histogram(gains):
    frames = [scene((FACE, SKIN), light=np.power(gains, n / 59), seed=n) for n in range(60)]
    assert min(overlap(result, FACE) for result in run(frames)) > 0.9
    assert overlap(run(frames, method="static")[-1], FACE) < 0.5
    assert overlap(run(frames, a_fg=0)[-1], FACE) < 0.5


def test_it_unlearns_a_wooden_door_frame_that_static_keeps():
    frames = [scene((np.s_[:9], WOOD), (np.s_[:, :13], WOOD), (FACE, SKIN), seed=seed) for seed in range(10)]
    assert overlap(run(frames, method="static")[-1], FACE) < 0.3
    assert overlap(run(frames)[-1], FACE) > 0.9


def test_a_cut_forgets_the_last_shot():
    greening = [scene((FACE, SKIN), light=np.power((0.6, 1, 0.7), n / 39), seed=n) for n in range(40)]
    after = scene((FACE, np.multiply(SKIN, (0.6, 1, 0.7))), (ELSEWHERE, SKIN))
    results = run([*greening, after, after], cuts=[40])
    assert stages(results[39:]) == ["tracking", "restart", "learning"]
    assert [result.cut for result in results[39:]] == [False, True, False]
    assert overlap(results[39], FACE) > 0.9
    assert min(overlap(result, ELSEWHERE) for result in results[40:]) > 0.9


def test_it_waits_for_skin_and_finds_it_again_after_losing_it():
    results = run([scene()] * 2 + [scene((FACE, SKIN))] * 2 + [scene()] * 2 + [scene((ELSEWHERE, SKIN))] * 2)
    assert stages(results) == ["start", "searching", "restart", "learning"] + ["searching"] * 2 + [
        "restart",
        "learning",
    ]
    assert all(not results[n].mask.any() and results[n].parameters is None for n in (0, 1, 4, 5))
    assert overlap(results[-1], ELSEWHERE) > 0.98


def test_skin_that_stays_at_the_border_is_still_marked():
    corner = np.s_[:30, :8]
    assert min(overlap(result, corner) for result in run([scene((corner, SKIN))] * 4)) > 0.98


def test_a_users_mask_teaches_a_colour_that_the_prior_rejects_and_is_followed_across_the_frame():
    places = [np.s_[20:44, x : x + 16] for x in range(0, 80, 2)]
    frames = [scene((place, GREEN), seed=seed) for seed, place in enumerate(places)]
    results = run(frames, init="first.png", first_mask=mask_of(places[0]))
    assert np.array_equal(results[0].mask, mask_of(places[0]))
    assert min(map(overlap, results, places)) > 0.95
    assert "restart" not in stages(results)


def test_a_flood_starts_it_again_from_the_prior_and_not_from_the_users_mask():
    frames = [scene((FACE, GREEN))] * 3 + [scene((np.s_[:], GREEN), (ELSEWHERE, SKIN))]
    results = run(frames, init="first.png", first_mask=mask_of(FACE))
    assert stages(results) == ["start", "learning", "learning", "restart"]
    assert overlap(results[-1], ELSEWHERE) > 0.98


def test_a_guide_that_is_right_is_asked_once_though_colour_marks_much_more():
    results = run([scene((FACE, SKIN), (np.s_[:, 70:], SKIN))] * 30, guide=lambda _: mask_of(FACE))
    assert set(stages(results[1:])) == {"learning", "tracking"}


def test_the_guide_is_asked_again_when_skin_leaves_the_learning_area():
    places = [FACE] * 10 + [ELSEWHERE] * 3
    results = run([scene((place, GREEN)) for place in places], guide=lambda n: mask_of(places[n]))
    assert stages(results[9:]) == ["learning", "restart", "learning", "learning"]
    assert min(map(overlap, results, places)) > 0.98


def test_the_guide_rests_while_there_is_no_skin():
    asked = []

    def guide(number):
        asked.append(number)
        return mask_of(FACE) if number >= 20 else mask_of()

    results = run([scene((FACE, SKIN))] * 26, guide=guide, soft=True)
    assert asked == [0, 8, 16, 24]
    assert not any(result.mask.any() or result.matte.any() for result in results[:24])
    assert overlap(results[25], FACE) > 0.98


@given(st.integers(0, 2**32 - 1), st.integers(1, 40), st.integers(1, 400), st.floats(0, 1), st.floats(0, 1))
def test_any_pictures_give_binary_masks_and_finite_parameters(seed, height, width, a_fg, a_bg):
    random = np.random.default_rng(seed)
    spreads = random.choice([0, 3, 60], 12)
    frames = [random.normal(SKIN, spread, (height, width, 3)).clip(0, 255).astype(np.uint8) for spread in spreads]
    for result in run(frames, n=4, a_fg=a_fg, a_bg=a_bg):
        assert result.mask.shape == (height, width)
        assert np.isin(result.mask, [0, 255]).all()
        assert result.parameters is None or np.isfinite(result.parameters).all()
