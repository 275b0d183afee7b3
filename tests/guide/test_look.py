"""The closer look, under a network whose answers are known."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.guide.look import Look
from skinseg_cli.guide.network import Network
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


def look(network, discs, *, closer=True):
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
    (far, once), (close, thrice) = look(network, discs, closer=False), look(network, discs)
    assert (len(once), len(thrice)) == (1, 3)
    assert close > far + 0.05


def test_a_close_up_gets_one_look(network):
    assert len(look(network, [(640, 360, 250), (50, 50, 10)])[1]) == 1


@given(st.lists(st.tuples(st.integers(0, 1279), st.integers(0, 719), st.integers(15, 60)), min_size=1, max_size=12))
def test_closer_looks_stay_in_place_and_cost_no_more_than_the_first(network, discs):
    overlap, (first, *closer) = look(network, discs)
    assert overlap > 0.6
    assert sum(closer) < 1.2 * first


def test_the_guide_sees_non_square_pixels_undistorted():
    wide_dvd = Picture((), 720, 480, Encoding.BT601, 1, pixel_aspect=32 / 27)
    assert fitted_size(wide_dvd, 384, 32) == (512, 288)
