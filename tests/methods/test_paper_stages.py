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
from tests.colour.sigal_reference import is_skin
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
            SimpleNamespace(
                picture=Picture.from_rgb(rgb),
                jump=n in (0, *cuts),
                cut=n in (0, *cuts),
                guide_evidence=lambda n=n: guide(n),
            )
        )
        for n, rgb in enumerate(frames)
    ]


def stages(results):
    return [result.stage.value for result in results]


@pytest.mark.parametrize("safeguards", [True, False])
def test_it_starts_as_static_then_learns_for_n_plus_two_frames_then_tracks(safeguards):
    frames = [scene((FACE, SKIN), seed=seed) for seed in range(9)]
    results = run(frames, n=4, safeguards=safeguards)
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


def test_prediction_keeps_up_with_a_fade_that_gathers_speed():
    frames = [scene((FACE, np.multiply(GREEN, 1.4 - 0.002 * n * n)), seed=n) for n in range(22)]
    settings = {"init": "first.png", "first_mask": mask_of(FACE), "n": 4, "safeguards": False}
    assert overlap(run(frames, **settings)[-1], FACE) > 0.9
    assert overlap(run(frames, prediction=False, **settings)[-1], FACE) < 0.5


def test_from_the_prior_the_safeguards_first_learn_only_sure_colours_and_leave_the_rest_to_the_prior():
    colours = np.random.default_rng(0).integers(90, 160, (500, 3))
    doubtful = colours[is_skin(colours, load_prior(), 3 * 0.0673) & ~is_skin(colours, load_prior(), 3.6 * 0.0673)][0]
    rgb = np.full((64, 96, 3), BACKDROP, np.uint8)
    rgb[FACE], rgb[50:60, 50:80] = SKIN, doubtful
    (safeguarded, following), (published, _) = (run([rgb, rgb], locus=False, safeguards=on) for on in (True, False))
    assert overlap(safeguarded, FACE, np.s_[50:60, 50:80]) == 1
    assert (following.stage, following.mask[55, 60]) == ("learning", 255)
    assert safeguarded.parameters[2] == pytest.approx(200 / 255, abs=0.01)
    assert published.parameters[2] < 0.75


def test_it_unlearns_a_wooden_door_frame_that_static_and_the_published_method_keep():
    frames = [scene((np.s_[:9], WOOD), (np.s_[:, :13], WOOD), (FACE, SKIN), seed=seed) for seed in range(10)]
    assert overlap(run(frames, method="static")[-1], FACE) < 0.3
    assert overlap(run(frames, safeguards=False)[-1], FACE) < 0.3
    assert overlap(run(frames)[-1], FACE) > 0.9


def test_as_published_it_starts_at_the_first_skin_and_neither_a_cut_nor_a_loss_starts_it_again():
    frames = [scene(), scene(), scene((FACE, SKIN)), scene(), scene((FACE, SKIN)), scene((np.s_[:], SKIN))]
    results = run(frames, cuts=[4], safeguards=False)
    assert stages(results) == ["start", "searching", "restart"] + ["learning"] * 3
    assert [result.cut for result in results] == [True, False, False, False, True, False]
    assert overlap(results[4], FACE) > 0.98


@pytest.mark.parametrize(
    ("skin_rows", "K", "marked"), [(8, 0.09, True), (8, 0.11, False), (32, 0.09, True), (32, 0.11, False)]
)
def test_as_published_a_colour_is_skin_where_its_odds_in_the_first_mask_pass_k(skin_rows, K, marked):
    """Eq. 1 with section 5's P(fg). Green is 80 pixels of skin, of which smoothing leaves 50, and 500 of background."""
    rgb, first = np.full((64, 96, 3), BACKDROP, np.uint8), np.zeros((64, 96), np.uint8)
    rgb[:skin_rows, :32], first[:skin_rows, :32] = SKIN, 255
    rgb[:8, :10] = rgb[40:60, 50:75] = GREEN
    results = run([rgb, rgb], init="first.png", first_mask=first, safeguards=False, K=K)
    assert results[1].mask[50, 60] == 255 * marked


@pytest.mark.parametrize(("guided", "factor"), [(True, 1.5), (False, 2.5)])
def test_the_safeguards_raise_the_threshold(guided, factor):
    """Skin is one colour, of which smoothing leaves 0.6255, and that is a sixth of the background that is learnt."""
    rgb = np.full((64, 96, 3), BACKDROP, np.uint8)
    rgb[FACE], rgb[:, :9], rgb[:, 91:] = SKIN, SKIN, SKIN  # 896 of the 5468 pixels beyond the rim
    turning_point = 0.6255 / (896 / 5468) / factor * 0.09 / 0.91
    for share, marked in [(0.9, True), (1.1, False)]:
        _, second = run([rgb, rgb], guide=(lambda _: mask_of(FACE)) if guided else None, K=share * turning_point)
        assert (second.stage == "learning" and second.mask.any()) == marked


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
    assert " ".join(stages(results)) == "start searching restart learning searching searching restart learning"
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


@pytest.mark.parametrize(("width", "stage"), [(58, "learning"), (70, "searching")])
def test_a_flood_is_twice_the_starting_area_and_a_hundredth_of_the_frame(width, stage):
    """The face has 576 pixels, so the limit is 637 more. The prior, from which it starts again, sees no skin."""
    frames = [scene((FACE, GREEN))] * 3 + [scene((FACE, GREEN), (np.s_[50:60, :width], GREEN))]
    assert stages(run(frames, init="first.png", first_mask=mask_of(FACE)))[-1] == stage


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
    for result in run(frames, n=4, a_fg=a_fg, a_bg=a_bg, safeguards=seed % 2 == 0, ellipse=seed % 3 == 0):
        assert result.mask.shape == (height, width)
        assert np.isin(result.mask, [0, 255]).all()
        assert result.parameters is None or np.isfinite(result.parameters).all()
