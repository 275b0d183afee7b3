"""One frame's skin, split by made-up maps."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from skinseg_cli.regions.pieces import find_pieces
from tests.regions.scenes import Disc, Film, drawn, guide_parts

TOUCHING = {
    "cheek to cheek": [Disc("face", 150, radius=40), Disc("face", 215, radius=40)],
    "clasped": [Disc("hand", 150), Disc("hand", 185)],
    "a hand over a face": [Disc("face", 150, radius=50), Disc("hand", 155, radius=25)],
    "a row of faces": [Disc("face", x, radius=25) for x in range(50, 350, 45)],
    "a neck": [Disc("body", 150, 170), Disc("face", 150, radius=45)],
}


@pytest.mark.parametrize("guide", [{}, {"reach": 0.6, "noise": 1.5}])
@pytest.mark.parametrize("discs", TOUCHING.values(), ids=TOUCHING)
def test_parts_that_touch_come_apart(discs, guide):
    regions, owners = Film().show(*discs, **guide), drawn(discs)
    assert len(regions) == len(discs)
    for number, disc in enumerate(discs, 1):
        own = owners == number
        region = max(regions, key=lambda region: region.mask[own].sum())
        assert region.kind == disc.kind
        assert np.count_nonzero((region.mask > 0) ^ own) < 0.12 * own.sum()


@pytest.mark.parametrize("guide", [{"reach": 0}, {"reach": 0.2, "noise": 2}, {"noise": 6}])
def test_a_close_up_stays_whole_however_badly_the_guide_points(guide):
    assert len(Film().show(Disc("face", 200, radius=110), **guide)) == 1


@pytest.mark.parametrize(("places", "ends", "count"), [((14, 25), (17, 22), 2), ((17, 22), (17, 22), 1)])
def test_faces_whose_pointers_lean_together_are_two_if_they_lie_apart(places, ends, count):
    parts, (ys, xs) = np.zeros((20, 40, 5), np.float32), np.indices((20, 40))
    for place, end, side in zip(places, ends, (xs < 20, xs >= 20), strict=True):
        own = side & (np.hypot(xs - place, ys - 10) < 6)
        parts[own] = np.dstack([own, 0 * xs, 0 * xs, (end - xs) / 40, (10 - ys) / 20])[own]
    assert len(find_pieces(parts[..., 0].copy(), parts)[0]) == count


def test_a_face_that_something_cuts_in_two_is_one_piece():
    parts = guide_parts([Disc("face", 200, radius=60)])
    parts[:, 47:53] = 0
    (piece,), _, _ = find_pieces(parts[..., 0].copy(), parts)
    assert piece.place == pytest.approx(49.6 + 29.6j, abs=0.5)


@pytest.mark.parametrize(
    ("peak", "elsewhere", "rival", "kinds"), [(0.4, 0.1, 2, [2, 1]), (0.1, 0, 2, [2]), (0.4, 0.1, 0, [0])]
)
def test_a_low_peak_is_a_hand_on_an_arm_but_not_on_a_face(peak, elsewhere, rival, kinds):
    parts = np.zeros((20, 40, 5), np.float32)
    parts[8:14, 5:25, 1], parts[8:14, 19:25, 1] = elsewhere, peak
    parts[8:14, 5:25, rival] = 1 - parts[8:14, 5:25, 1]
    pieces, _, _ = find_pieces(parts.sum(2), parts)
    assert [piece.kind for piece in pieces] == kinds
    assert [piece.area for piece in pieces[1:]] == pytest.approx([36] * len(kinds[1:]))


def test_skin_that_the_guide_never_saw_is_body_and_a_sliver_of_it_joins_its_neighbour():
    parts = guide_parts([Disc("face", 100)])
    cover = parts[..., 0].copy()
    parts[30, 25] = 0
    cover[10:20, 70:80] = 1
    pieces, cells, _ = find_pieces(cover, parts)
    assert [piece.kind for piece in pieces] == [2, 0]
    assert cells[30, 25] == 2


@given(st.integers(0, 999))
@example(164)
def test_any_maps_give_every_cell_of_skin_one_piece(seed):
    random = np.random.default_rng(seed)
    parts = (random.random((12, 17, 5)) * (1, 1, 1, 9, -9) * (random.random((12, 17, 1)) < 0.9)).astype(np.float32)
    cover = (random.random((12, 17)) - 0.3).clip(0).astype(np.float32)
    pieces, cells, strength = find_pieces(cover, parts)
    assert np.array_equal(cells > 0, cover > 0)
    assert set(cells[cover > 0]) == set(range(1, len(pieces) + 1))
    assert (strength > 0).all()
