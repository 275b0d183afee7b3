"""Numbers over time, from made-up maps."""

import tracemalloc

import numpy as np
import pytest

from skinseg_cli.regions.pieces import Piece
from skinseg_cli.regions.tracker import Tracker
from tests.regions.scenes import RATE, Disc, Film, from_the_left

POINTING = pytest.mark.parametrize("reach", [1, 0], ids=["pointers", "no pointers"])


def test_the_first_numbers_go_to_faces_then_hands_from_the_left():
    regions = Film().show(Disc("hand", 40), Disc("face", 300), Disc("body", 120), Disc("face", 200))
    assert from_the_left(regions) == [3, 4, 1, 2]


@POINTING
@pytest.mark.parametrize("kind", ["face", "hand"])
@pytest.mark.parametrize("speed", [3, 9])
def test_two_that_cross_keep_their_numbers(kind, speed, reach):
    film = Film()
    for gone in range(0, 300, speed):
        regions = film.show(Disc(kind, 50 + gone), Disc(kind, 350 - gone, 126), reach=reach)
        assert {region.region for region in regions} <= {1, 2}
    assert from_the_left(regions) == [2, 1]


@POINTING
def test_hands_that_clasp_stay_apart_and_part_as_they_came(reach):
    film, gaps = Film(), [*range(90, 20, -4), *[20] * 3 * RATE, *range(20, 90, 4)]
    for gap in gaps:
        assert from_the_left(film.show(Disc("hand", 200 - gap), Disc("hand", 200 + gap), reach=reach)) == [1, 2]


@pytest.mark.parametrize(("x", "count"), [(242, 2), (203, 1)])
def test_a_glimpsed_hand_shares_anothers_piece_only_if_that_has_grown(x, count):
    film, known = Film(), Disc("hand", 200)
    film.hold(RATE, known)
    film.show(known, Disc("hand", 262, radius=18))
    assert len(film.hold(3, known, Disc("hand", x), reach=0)) == count


@pytest.mark.parametrize(("apart", "merged"), [(2 * RATE, RATE), (1, RATE // 3)])
def test_faces_stay_apart_while_the_guide_briefly_takes_them_for_one(apart, merged):
    film, faces = Film(), (Disc("face", 150), Disc("face", 200))
    film.hold(apart, *faces)
    assert [region.x for region in film.hold(merged, *faces, reach=0)] == pytest.approx([149, 201], abs=4)


def test_a_face_that_the_guide_briefly_took_for_two_is_whole_again():
    film, halves = Film(), (Disc("face", 170, radius=40), Disc("face", 210))
    film.hold(RATE, *halves, reach=0)
    assert len(film.hold(RATE // 3, *halves)) == 2
    assert [region.region for region in film.show(*halves, reach=0)] == [1]


@pytest.mark.parametrize("kind", ["face", "hand", "body"])
@pytest.mark.parametrize("speed", [0, 6])
def test_a_region_may_hide_for_half_a_second(kind, speed):
    film = Film()
    for frame in range(45):
        shown = [] if 15 <= frame < 31 else [Disc(kind, 50 + speed * frame)]
        assert [region.region for region in film.show(*shown)] == [1] * len(shown)


def test_a_number_is_not_used_again_after_a_long_absence_a_cut_or_a_leap():
    film, face = Film(), Disc("face", 60)
    assert film.hold(5, face)[0].region == 1
    film.hold(3 * RATE)
    assert film.hold(5, face)[0].region == 2
    film.shot += 1
    assert film.hold(5, face)[0].region == 3
    assert film.show(Disc("face", 340))[0].region == 4


def test_a_speck_does_not_take_a_hidden_hands_number():
    film = Film()
    film.hold(RATE, Disc("hand", 200))
    assert film.show(Disc("hand", 270, radius=6))[0].region == 2


def test_a_face_that_the_guide_briefly_took_for_another_kind_has_its_number_again():
    film = Film()
    for kind, number in (("face", 1), ("body", 2), ("face", 1)):
        assert [(region.region, region.kind) for region in film.hold(RATE, Disc(kind, 200))] == [(number, kind)]


def test_a_hand_that_was_lost_on_its_way_is_found_in_the_other_ones_piece():
    film, still = Film(), Disc("hand", 200)
    film.hold(3, still, Disc("hand", 330))
    film.hold(3, still)
    assert from_the_left(film.show(still, Disc("hand", 235), reach=0)) == [1, 2]


def test_a_hand_under_another_keeps_a_share_of_it_for_a_while():
    film, still = Film(), Disc("hand", 200)
    film.hold(RATE, still, Disc("hand", 245))
    assert [len(film.hold(frames, still)) for frames in (RATE // 2, 2 * RATE)] == [2, 1]


def test_a_steady_division_does_not_quiver():
    film = Film()
    film.hold(RATE, Disc("hand", 140), Disc("hand", 260, radius=25))
    film.hold(5, *(clasped := (Disc("hand", 180), Disc("hand", 220))), reach=0)
    assert len({film.show(*clasped, reach=0)[0].area for _ in range(4)}) == 1


def test_memory_stays_flat_in_a_crowd_that_never_ends():
    tracker, random, cells, used = Tracker(), np.random.default_rng(0), np.zeros((1, 1), np.int32), []
    tracemalloc.start()
    for second in range(300):
        tracker.update([Piece(0, 9.0, complex(*random.uniform(0, 1e4, 2))) for _ in range(20)], cells, second)
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[-1] - used[100] < 100_000  # the 4000 tracks between would take several times that
