"""Cuts, on pans over made-up scenes."""

from itertools import chain

import cv2
import numpy as np
import pytest
from conftest import write_clip
from hypothesis import given
from hypothesis import strategies as st

import skinseg_cli
from skinseg_cli.guide.cuts import CutFinder
from skinseg_cli.guide.jumps import JumpFinder
from skinseg_cli.guide.sketch import Sketch, distance, likeness
from skinseg_cli.records import Picture

WIDTH, HEIGHT = 128, 96
AT_ONCE_AND_AHEAD = pytest.mark.parametrize("lookahead", [0, 24])


def shot(seed, frames=20, speed=0.5):
    """A pan, in pixels a frame, over coloured patches of several sizes."""
    rng = np.random.default_rng(seed)
    scene = sum(
        cv2.resize(rng.uniform(0, 70, (rows, 4 * rows, 3)), (4 * HEIGHT * 2, 2 * HEIGHT)) for rows in (7, 19, 43)
    )
    return np.array([scene[:HEIGHT, round(speed * number) :][:, :WIDTH] for number in range(frames)])


def sketches(*parts):
    return [Sketch(Picture.from_rgb(cv2.convertScaleAbs(rgb))) for rgb in chain(*parts)]


def cuts(*parts, lookahead=24):
    """After the first frame's."""
    finder = CutFinder(lookahead)
    first, *later = np.flatnonzero([cut for each in sketches(*parts) for cut in finder.push(each)] + finder.flush())
    assert first == 0
    return later


def ramp(frames):
    return np.linspace(0, 1, frames + 2)[1:-1, None, None, None]


@given(lookahead=st.integers(0, 30), lengths=st.lists(st.integers(2, 12), min_size=1, max_size=4))
def test_every_cut_is_found_within_the_lookahead(lookahead, lengths):
    finder, answers = CutFinder(lookahead), []
    for pushed, each in enumerate(sketches(*(shot(seed, length) for seed, length in enumerate(lengths))), 1):
        answers += finder.push(each)
        assert len(answers) >= pushed - lookahead
    assert answers + finder.flush() == [number == 0 for length in lengths for number in range(length)]


@AT_ONCE_AND_AHEAD
def test_black_bars_hide_no_cut_and_a_fast_pan_makes_none(lookahead):
    film = np.concatenate([shot(1, speed=14), shot(2) / 5, shot(3) / 5])
    film[:, :18] = film[:, -18:] = 0
    assert cuts(film, lookahead=lookahead) == [20, 40]


@AT_ONCE_AND_AHEAD
@pytest.mark.parametrize("gains", [2, 9, 0, (2, 0.2, 0.2)], ids=["bright", "white", "black", "red"])
def test_a_flash_or_a_strobe_is_no_cut(lookahead, gains):
    flashed, strobed = shot(1), shot(2)
    flashed[8:11] *= gains
    strobed[1::2] *= gains
    assert cuts(flashed, strobed, lookahead=lookahead) == [20]


def test_what_hides_the_shot_briefly_is_a_jump_but_no_cut():
    film = shot(1, 30)
    film[10:18] = shot(2, 8)
    assert np.flatnonzero(list(map(JumpFinder().is_jump, sketches(film)))).tolist() == [0, 10, 18]
    assert cuts(film) == []
    assert cuts(film, lookahead=0) == [10]  # its return is still known
    film[10:20] = shot(2, 10)
    assert cuts(film) == [10, 20]


@AT_ONCE_AND_AHEAD
@pytest.mark.parametrize("blank", [0, 255])
def test_a_fade_ends_one_shot_where_the_next_appears(lookahead, blank):
    out, pause = blank + (shot(1, speed=8) - blank) * ramp(20)[::-1], np.full((30, HEIGHT, WIDTH, 3), blank, float)
    (cut,) = cuts(out, pause, blank + (shot(2) - blank) * ramp(20), lookahead=lookahead)
    assert 50 <= cut <= 55
    assert cuts(pause, blank + (shot(2) - blank) * ramp(20), lookahead=lookahead) == []


@AT_ONCE_AND_AHEAD
@pytest.mark.parametrize(("length", "speed"), [(3, 0.1), (10, 6), (25, 3), (48, 0.1), (90, 0.5)])
def test_a_dissolve_ends_one_shot_however_the_shots_move(lookahead, length, speed):
    old, new = shot(1, 20 + length, speed) * (1.2, 1, 0.7), shot(2, 20 + length, speed)[::-1]
    mixed = old[20:] + ramp(length) * (new[:length] - old[20:])
    (cut,) = cuts(old[:20], mixed, new[length:], lookahead=lookahead)
    assert 20 < cut <= 23 + length


def test_smoke_that_clears_is_no_dissolve():
    film, smoke = shot(1, 40, speed=0), shot(2, 1) * 1.3
    film[10:14] = smoke
    film[14:20] += ramp(6)[::-1] * (smoke - film[14:20])
    assert cuts(film) == []
    assert len(cuts(film[10:])) == 1


@AT_ONCE_AND_AHEAD
def test_a_logo_hides_no_cut_between_dim_shots(lookahead):
    film = np.concatenate([shot(1), shot(2)]) / 6
    film[:, 6:20, 100:122] = 255 * (np.arange(22) // 6 % 2)[:, None]
    assert cuts(film, lookahead=lookahead) == [20]


def test_the_likeness_follows_a_shift_and_the_distance_is_that_of_plain_numpy():
    first, moved = shot(1, 2, speed=12).round()
    one, same_scene, other = sketches([first, moved, shot(2)[0]])
    assert likeness(one, one) == pytest.approx(1, abs=1e-4)
    assert likeness(one, same_scene) > 0.75 > 0.25 > likeness(one, other)

    def coarse(rgb):
        red, green, blue = rgb[1::2, 1::2].reshape(12, 4, 16, 4, 3).mean(axis=(1, 3)).transpose(2, 0, 1)
        channels = np.array([green / green.std(), (red - green) / 48, (blue - green) / 48])
        return channels - channels.mean(axis=(1, 2), keepdims=True)

    assert distance(one, same_scene) == pytest.approx(3 * np.abs(coarse(first) - coarse(moved)).mean(), rel=1e-5)


@pytest.mark.parametrize("method", ["guided", "paper"])
def test_a_method_forgets_at_a_jump_and_reports_only_the_cut(tmp_path, method):
    film = np.concatenate([shot(1, 12), shot(3, 6)])
    film[4:6] = shot(2, 2)
    clip = write_clip(tmp_path / "in.mp4", film.astype(np.uint8))
    metrics = [result.metrics for result in skinseg_cli.segment(clip, method=method, light=False)]
    assert [number for number, row in enumerate(metrics) if row.cut] == [0, 12]
    assert [metrics[number].stage for number in (4, 6, 12)] == ["restart"] * 3
