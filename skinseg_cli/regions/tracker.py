"""Following pieces from frame to frame, so that each keeps its number.

Places are x + iy, in cells. Where the guide briefly takes two regions for one, or one kind for another, their history
overrules it.
"""

import math
from dataclasses import dataclass
from itertools import count

import numpy as np

from skinseg_cli.jit import kernel
from skinseg_cli.regions.pieces import BODY, HAND, Piece

# For face, hand and body in turn.
_MEMORY = (2.0, 1.0, 1.0)  # seconds for which a hidden region keeps its number
_REACH = (1.9, 3.0, 1.2)  # how far it may be from where it was expected, in its radius plus the piece's
_MIN_CREDIT = (0.6, 0.0, 0.6)  # from which its history may overrule the guide; a hand may be only glimpsed

# What a match costs besides its distance, in the units of the reach.
_SIZE_COST = 0.3  # for each factor of e in area
_KIND_COST, _HIDDEN_COST, _UNTRUSTED_COST = 0.5, 0.2, 0.3
_STOP_COST = 0.25  # for a region to have stopped where it was last seen
_UNLIKE = 8.0  # a piece so many times larger or smaller than a region must touch it, or a speck could take its number
_SAME_PATCH = 0.45  # the cost under which a piece of another kind is the same skin, misjudged
_FIRST_CREDIT, _MAX_CREDIT = 1.0, 2.0  # seconds. A later region may be a splinter of another, and starts with none.
_SHOWING = 0.3  # how much of a region's area a piece must have gained, to be holding it too
_AREA_RATE, _VELOCITY_RATE, _COASTING = 0.15, 0.4, 0.97  # each frame


@dataclass(slots=True, eq=False)
class Track:
    number: int
    kind: int
    area: float  # its usual one
    place: complex
    seen: float  # when, in seconds
    velocity: complex = 0j  # in cells a frame
    missed: int = 0  # frames
    credit: float = 0.0  # seconds for which the guide has agreed with it, less those for which it has not

    @property
    def expected(self) -> complex:
        return self.place + self.velocity * (self.missed + 1)

    @property
    def is_trusted(self) -> bool:
        return self.credit >= _MIN_CREDIT[self.kind]

    def follow(self, piece: Piece, seconds: float) -> None:
        """The piece is its own."""
        # A centroid also moves as a region is covered, which says nothing of its speed.
        steadiness = min(piece.area / self.area, self.area / piece.area) ** 4
        velocity = (piece.place - self.place) / (self.missed + 1)
        self.velocity = _COASTING * self.velocity + _VELOCITY_RATE * steadiness * (velocity - self.velocity)
        self.area += _AREA_RATE * (piece.area - self.area)
        self._arrive(piece.place, seconds, 1 if piece.kind == self.kind else -1)

    def share(self, place: complex, seconds: float) -> None:
        """It has part of a piece. Hands may stay clasped for long, but a face in two halves is a mistake."""
        self.velocity *= _COASTING
        self._arrive(place, seconds, 0 if self.kind == HAND else -1)

    def _arrive(self, place: complex, seconds: float, agreement: int) -> None:
        self.credit = min(self.credit + agreement * (seconds - self.seen) / (self.missed + 1), _MAX_CREDIT)
        self.place, self.seen, self.missed = place, seconds, -1


class Tracker:
    """Follows the pieces of one video's frames, in order."""

    def __init__(self) -> None:
        self._numbers = count(1)
        self._tracks: list[Track] = []

    def forget(self) -> None:
        self._tracks = []

    def update(self, pieces: list[Piece], cells: np.ndarray, seconds: float) -> list[Track]:
        """The track of each label in `cells`, from 1. A piece that holds several is divided there, under new labels."""
        tracks = [track for track in self._tracks if not track.missed or seconds - track.seen <= _MEMORY[track.kind]]
        owners = _match(tracks, pieces)
        guests = _guests(tracks, owners, pieces)
        sharing = {guest for group in guests.values() for guest in group}
        owners = {index: owner for index, owner in owners.items() if owner not in sharing}  # those had only a scrap
        new = (index for index in range(len(pieces)) if index not in owners)
        for index in sorted(new, key=lambda index: (pieces[index].kind, pieces[index].place.real)):
            owners[index] = Track(
                next(self._numbers), *pieces[index], seconds, credit=0 if self._tracks else _FIRST_CREDIT
            )
            tracks.append(owners[index])
        labelled = [owners[index] for index in range(len(pieces))]
        for index, piece in enumerate(pieces):
            if index in guests:
                labels = [index + 1, *range(len(labelled) + 1, len(labelled) + 1 + len(guests[index]))]
                labelled += guests[index]
                _divide(cells, labels, [owners[index], *guests[index]], piece, seconds)
            else:
                owners[index].follow(piece, seconds)
        for track in tracks:
            track.missed += 1
        self._tracks = tracks
        return labelled


def _match(tracks: list[Track], pieces: list[Piece]) -> dict[int, Track]:
    """The track of each piece that has one, by the piece's index. The best pairs are taken first."""
    if not (tracks and pieces):
        return {}
    known = np.array([(t.kind, t.area, t.place, t.expected, t.missed > 0, t.is_trusted) for t in tracks], complex)
    cost = np.full((len(tracks), len(pieces)), np.inf)
    _price(known, np.array(pieces, complex), cost)
    possible = cost < np.inf
    owners: dict[int, Track] = {}
    taken = set()
    rows, columns = possible.nonzero()
    for _, row, column in sorted(zip(cost[possible].tolist(), rows.tolist(), columns.tolist(), strict=True)):
        if row not in taken and column not in owners:
            owners[column] = tracks[row]
            taken.add(row)
    return owners


@kernel
def _price(tracks: np.ndarray, pieces: np.ndarray, cost: np.ndarray) -> None:
    """Fill in the cost of each match that is possible."""
    for row, track in enumerate(tracks):
        kind, area, last, expected = int(track[0].real), track[1].real, track[2], track[3]
        hidden, trusted = track[4].real, track[5].real
        for column, piece in enumerate(pieces):
            piece_kind, piece_area, place = piece[0].real, piece[1].real, piece[2]
            radii = math.sqrt(area / math.pi) + math.sqrt(piece_area / math.pi) + 1
            distance = min(abs(place - expected) / radii, abs(place - last) / radii + _STOP_COST)
            resizing = max(piece_area / area, area / piece_area)
            if distance > (_REACH[kind] if resizing < _UNLIKE else 1):
                continue
            total = distance + _SIZE_COST * math.log(resizing)
            if kind != piece_kind:
                # The guide often takes a blurred hand for an arm, and seldom the reverse.
                if total > _SAME_PATCH or hidden or not trusted or (kind == BODY and piece_kind == HAND):
                    continue
                total += _KIND_COST
            cost[row, column] = total + _HIDDEN_COST * hidden + _UNTRUSTED_COST * (1 - trusted)


def _guests(tracks: list[Track], owners: dict[int, Track], pieces: list[Piece]) -> dict[int, list[Track]]:
    """The tracks that have run into another's piece, and have made it larger, by the piece's index."""
    guests: dict[int, list[Track]] = {}
    grown = [index for index, owner in sorted(owners.items()) if pieces[index].area > owner.area]
    found = {owner for index, owner in owners.items() if pieces[index].area > _SHOWING * owner.area}
    for track in (track for track in tracks if track.is_trusted and track not in found):
        for index in grown:
            if _holds(pieces[index], [owners[index], *guests.get(index, [])], track):
                guests.setdefault(index, []).append(track)
                break
    return guests


def _holds(piece: Piece, known: list[Track], guest: Track) -> bool:
    """Whether the piece is near enough, and large enough, to hold the guest as well as the tracks `known` in it."""
    if not piece.kind == known[0].kind == guest.kind or abs(guest.expected - piece.place) ** 2 > piece.area:
        return False
    *smaller, largest = sorted(track.area for track in (*known, guest))
    return piece.area > largest + _SHOWING * max(sum(smaller), largest / 2)


def _divide(cells: np.ndarray, labels: list[int], tracks: list[Track], piece: Piece, seconds: float) -> None:
    """Give each cell of the piece, whose label is the first, to the track that is nearest for its size."""
    rows, columns = (cells == labels[0]).nonzero()
    places, areas = columns + 1j * rows, np.array([track.area for track in tracks])
    areas[1:] *= max((piece.area - areas[0]) / areas[1:].sum(), 1)  # a guest may have been seen only in part
    expected = np.array([track.expected for track in tracks])
    expected += piece.place - expected @ areas / areas.sum()
    nearest = (abs(places - expected[:, None]) ** 2 / areas[:, None]).argmin(0)
    cells[rows, columns] = np.array(labels)[nearest]
    for index, track in enumerate(tracks):
        own = places[nearest == index]
        if len(own):
            track.share(complex(own.mean()), seconds)
