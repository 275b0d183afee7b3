"""Key frames and what lies between them, under a network whose answers are known."""

import subprocess

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import skinseg_cli
from skinseg_cli.config import Config
from skinseg_cli.guide.follower import Follower
from skinseg_cli.records import Picture
from tests.conftest import COMMAND, read_clip, skinseg, write_clip
from tests.guide.toy_network import save_toy_network

HEIGHT, WIDTH, SIDE = 96, 160, 32
TEXTURE = cv2.resize(np.random.default_rng(0).integers(-30, 30, (24, 40)).astype(np.float32), (WIDTH, HEIGHT))[
    ..., None
]


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return str(save_toy_network(tmp_path_factory.mktemp("toy") / "toy.onnx", stride="8"))


def scene(x):
    """A textured red square at `x`, or none, on a textured blue ground; and its mask."""
    rgb, mask = np.add((40, 70, 160), TEXTURE), np.zeros((HEIGHT, WIDTH), bool)
    if x is not None:
        square = np.s_[32 : 32 + SIDE, x : x + SIDE]
        rgb[square], mask[square] = np.add((210, 150, 90), TEXTURE[:SIDE, :SIDE]), True
    return rgb.astype(np.uint8), mask


def follow(toy, places, cuts=(), **settings):
    """Each frame's hint, and how many frames had been pushed when it came."""
    pictures = [Picture.from_rgb(scene(x)[0]) for x in places]
    follower, hints, pushed = Follower(Config(network=toy, guide_size=200, **settings), pictures[0], 1), [], []
    for number, picture in enumerate([*pictures, None]):
        hints += follower.push(picture, afresh=number in cuts) if picture else follower.flush()
        pushed += [min(number, len(pictures) - 1)] * (len(hints) - len(pushed))
    return hints, pushed


def keys(hints):
    return [number for number, hint in enumerate(hints) if hint.key_age == 0]


def overlaps(hints, places):
    found = [cv2.resize(hint.maps.skin, (WIDTH, HEIGHT)) > 0 for hint in hints]
    return [(mask & scene(x)[1]).sum() / (mask | scene(x)[1]).sum() for mask, x in zip(found, places, strict=True)]


@given(st.integers(0, 20), st.integers(1, 20), st.sets(st.integers(1, 24), max_size=3), st.integers(0, 99))
def test_every_frame_is_answered_in_order_within_the_lookahead(toy, lookahead, interval, cuts, seed):
    places = np.random.default_rng(seed).integers(0, WIDTH - SIDE, 25)
    hints, pushed = follow(toy, places, cuts, lookahead=lookahead, key_interval=interval)
    assert len(hints) == len(places)
    assert all(0 <= late - number <= lookahead for number, late in enumerate(pushed))
    assert {0, *cuts} <= set(keys(hints))
    for number, hint in enumerate(hints):
        assert hint.key_age == number - max(key for key in keys(hints) if key <= number) < interval
    assert min(np.take(overlaps(hints, places), keys(hints))) > 0.85


@pytest.mark.parametrize("lookahead", [0, 24])
def test_the_answer_keeps_up_between_key_frames_and_only_by_motion(toy, lookahead):
    places, settings = range(10, 61, 3), {"key_interval": 16, "key_change": 100, "lookahead": lookahead}
    carried, left = (follow(toy, places, motion=motion, **settings)[0] for motion in (True, False))
    assert keys(carried) == keys(left) == [0, 16]
    assert min(overlaps(carried, places)) > 0.7
    assert min(overlaps(left, places)) < 0.5


def test_skin_that_appears_between_key_frames_is_marked_from_its_first_frame_and_no_sooner(toy):
    places = [None] * 5 + [60] * 12
    hints, _ = follow(toy, places, key_interval=16, key_change=100)
    assert keys(hints) == [0, 16]
    assert not any((hint.maps.skin > 0).any() for hint in hints[:5])
    assert min(overlaps(hints[5:], places[5:])) > 0.8


def test_key_frames_are_added_where_the_sides_disagree_and_within_the_budget(toy):
    settings = {"key_interval": 16, "key_share": 0.1}
    assert keys(follow(toy, [60] * 49, **settings)[0]) == [0, 16, 32, 48]
    jumping = np.random.default_rng(0).integers(0, WIDTH - SIDE, 161)
    assert 0.1 * 160 < len(keys(follow(toy, jumping, **settings)[0])) <= 0.1 * 160 + 10  # some are in hand at the start
    assert keys(follow(toy, jumping[:33], lookahead=0, **settings)[0]) == [0, 10, 20, 30]


def test_a_longer_interval_never_gives_more_key_frames(toy):
    found = [keys(follow(toy, [60] * 69, key_interval=interval, key_share=0.1)[0]) for interval in (30, 34, 100)]
    assert found == [[0, 30, 60, 68], [0, 34, 68], [0, 34, 68]]


def test_a_pipe_a_segmenter_and_a_file_without_lookahead_agree(toy, tmp_path):
    pictures = np.array([scene(x)[0] for x in range(10, 90, 4)])
    clip = write_clip(tmp_path / "in.nut", pictures, "-c:v", "rawvideo", "-pix_fmt", "rgb24")
    (tmp_path / "toy.yaml").write_text(f"network: {toy}")
    (tmp_path / "causal.yaml").write_text(f"network: {toy}\nlookahead: 0")
    skinseg("segment", clip, "-o", tmp_path / "file.mkv", "-c", tmp_path / "causal.yaml")
    piped = [*COMMAND, "segment", "-", "-o", tmp_path / "pipe.mkv", "-c", tmp_path / "toy.yaml", "-q"]
    subprocess.run(piped, input=clip.read_bytes(), check=True)
    segmenter = skinseg_cli.Segmenter(network=toy, light=False)
    live = np.array([segmenter.segment(picture).mask for picture in pictures]) > 0
    for name in ("file.mkv", "pipe.mkv"):
        assert np.array_equal(read_clip(tmp_path / name, WIDTH, HEIGHT) > 127, live)
    assert not np.array_equal([result.mask > 0 for result in skinseg_cli.segment(clip, network=toy)], live)
