"""The closer look, under a network whose answers are known."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.guide.look import Look
from skinseg_cli.guide.network import Answer, Network
from skinseg_cli.guide.resize import Size, fitted_size
from skinseg_cli.records import Encoding, Picture
from tests.guide.toy_network import save_toy_network

GRID = Size(320, 180)


class Counting(Network):
    def __call__(self, rgb):
        self.seen.append(rgb.size // 3)
        return super().__call__(rgb)


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return Counting(save_toy_network(tmp_path_factory.mktemp("toy") / "toy.onnx", stride="8"), 1)


def look(network, discs, *, closer="small"):
    """The overlap of the answer with the discs, and the pixels of each picture that the network saw."""
    truth = np.zeros((720, 1280), np.uint8)
    for x, y, radius in discs:
        cv2.circle(truth, (x, y), radius, 255, -1)
    network.seen, rgb = [], np.where(truth[..., None], (200, 120, 80), (80, 120, 200)).astype(np.uint8)
    found = Look(network, Picture.from_rgb(rgb), 160, GRID, closer=closer).skin > 0
    truth = cv2.resize(truth, GRID, interpolation=cv2.INTER_AREA) > 127
    return (found & truth).sum() / (found | truth).sum(), network.seen


def test_small_skin_is_drawn_better_from_closer(network):
    discs = [(100 + 30 * number, 100 + 7 * number, 9) for number in range(4)] + [(1270, 710, 12)]
    (far, once), (close, thrice) = look(network, discs, closer="none"), look(network, discs)
    assert (len(once), len(thrice)) == (1, 3)
    assert close > far + 0.05


@pytest.mark.parametrize(("closer", "looks"), [("small", 1), ("all", 3)])
def test_a_close_up_is_looked_at_again_only_when_asked(network, closer, looks):
    assert len(look(network, [(740, 360, 250), (50, 50, 10)], closer=closer)[1]) == looks


@pytest.mark.parametrize(("which", "budget"), [("small", 1), ("all", 2)])
@given(st.lists(st.tuples(st.integers(0, 1279), st.integers(0, 719), st.integers(15, 60)), min_size=1, max_size=12))
def test_closer_looks_stay_in_place_and_within_their_budget(network, which, budget, discs):
    overlap, (first, *closer) = look(network, discs, closer=which)
    assert overlap > 0.6
    assert sum(closer) < 1.2 * budget * first


def test_a_mirrored_look_still_points_to_the_centre():
    def towards_the_skin(rgb):
        skin = np.where(rgb[..., 0] > 127, np.float32(6), np.float32(-6))
        parts = np.zeros((5, *skin.shape), np.float32)
        parts[3] = np.nonzero(skin > 0)[1].mean() - np.arange(skin.shape[1])
        return Answer(skin, parts)

    towards_the_skin.stride = 8
    rgb = cv2.circle(np.zeros((720, 1280, 3), np.uint8), (160, 360), 96, (255, 0, 0), -1)
    parts = Look(towards_the_skin, Picture.from_rgb(rgb), 160, GRID, closer="all").parts
    columns = np.arange(6, 14)
    assert (columns + 0.5) / 80 + parts[22, columns, 3] == pytest.approx(160 / 1280, abs=0.005)


def test_the_guide_sees_non_square_pixels_undistorted():
    wide_dvd = Picture((), 720, 480, Encoding.BT601, 1, pixel_aspect=32 / 27)
    assert fitted_size(wide_dvd, 384, 32) == (512, 288)
