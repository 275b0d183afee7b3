"""With a region of interest, the metrics describe the skin inside it, and its masks are the whole frame's."""

import numpy as np
import pytest
from PIL import Image

from skinseg_cli import Segmenter, segment
from tests.colour.sigal_reference import to_hsv
from tests.conftest import BACKDROP, DEMO, SKIN

LEFT, RIGHT, ROI = np.s_[20:44, 14:38], np.s_[20:44, 58:82], (0, 0, 48, 64)


def two_people(other, frames=4):
    rgb = np.full((frames, 64, 96, 3), BACKDROP, float)
    rgb[:, *LEFT], rgb[:, *RIGHT] = SKIN, other
    return (rgb + np.random.default_rng(0).normal(0, 2, rgb.shape)).astype(np.uint8)


def run(frames, **settings):
    segmenter = Segmenter(**settings)
    return [segmenter.segment(rgb) for rgb in frames]


def test_skin_outside_the_rectangle_changes_no_metric(tmp_path):
    first = np.zeros((64, 96), np.uint8)
    first[LEFT] = first[RIGHT] = 255
    Image.fromarray(first).save(tmp_path / "first.png")
    settings = {"method": "paper", "init": tmp_path / "first.png"}
    light, dark = two_people((235, 190, 170)), two_people((110, 65, 45))
    inside = [run(frames, roi=ROI, **settings)[-1].metrics for frames in (light, dark)]
    assert inside[0] == inside[1]
    assert inside[0].parameters[:3] == pytest.approx(to_hsv(np.array(SKIN)), abs=0.01)
    assert run(dark, **settings)[-1].metrics.parameters[2] < 0.65


@pytest.mark.parametrize("settings", [{"method": "guided"}, {"method": "paper", "init": "prior"}])
def test_the_parameters_are_those_of_the_pixels_that_stay_in_the_mask(settings):
    frames = [result.rgb() for result in segment(DEMO, method="static", end=4, light=False)]
    whole = run(frames, **settings)
    always_skin = np.argwhere(np.all([result.mask for result in whole], axis=0))
    y, x = always_skin[len(always_skin) // 3]
    for rgb, plain, confined in zip(frames, whole, run(frames, roi=(x, y, 40, 40), **settings), strict=True):
        assert np.array_equal(confined.mask[y : y + 40, x : x + 40], plain.mask[y : y + 40, x : x + 40])
        hsv = to_hsv(rgb[confined.mask != 0])
        assert confined.metrics.parameters[:6] == pytest.approx([*hsv.mean(0), *hsv.std(0)], abs=0.006)
        assert confined.metrics.parameters[:6] != pytest.approx(plain.metrics.parameters[:6], abs=0.012)


def test_the_angles_are_measured_anew_after_a_restart():
    shaded, blushing = two_people(SKIN, frames=2)
    shaded[LEFT] = np.multiply.outer(np.linspace(0.7, 1, 24), SKIN)
    blushing[LEFT] = np.linspace((200, 120, 95), (200, 160, 140), 24)
    last = run([shaded, np.full_like(shaded, BACKDROP), blushing], method="paper", init="prior", roi=ROI)[-1].metrics
    assert last.stage == "restart"
    assert last.parameters[6:] == pytest.approx((0, 0), abs=1e-3)


def test_static_and_an_empty_rectangle_have_no_parameters():
    frames = two_people(SKIN)
    assert run(frames, method="static", roi=ROI)[-1].metrics.parameters is None
    assert run(frames, method="paper", init="prior", roi=(0, 0, 96, 10))[-1].metrics.parameters is None
