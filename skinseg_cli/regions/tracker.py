"""Following pieces from frame to frame, so that each keeps its number.

Places are x + iy, in cells. Where the guide takes two known regions for one piece, the piece is divided between them.
"""

import math
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count

import numpy as np

from skinseg_cli.jit import kernel
from skinseg_cli.regions.pieces import HAND, Piece

# For face, hand and body in turn.
_MEMORY = (2.0, 1.0, 1.0)  # seconds for which a hidden region keeps its number
_SHARING_REACH = (1, 2, 1)  # in roots of a piece's area. A hand is often lost in a blur on its way to the other.
_MAX_COST = (2.2, 3.0, 2.2)  # of a match: the distance, in the region's radius plus the piece's, and the costs below
_SIZE_COST = 0.4  # for each factor of e in area
_STOP_COST = 0.25  # for a region to have stopped where it was last seen

# Seconds. A face or body needs the first to share a piece, or it may be a splinter; a hand may have been only glimpsed.
_MIN_CREDIT, _FIRST_CREDIT, _MAX_CREDIT = 0.6, 1.0, 2.0
_SHOWING = 0.3  # how much of a region's area shows that it is there
_AREA_RATE, _VELOCITY_RATE, _COASTING = 0.15, 0.4, 0.97  # each frame


@dataclass(slots=True, eq=False)
class Track:
    number: int
    kind: int
    area: float  # its usual one
    place: complex
    seen: float  # when, in seconds
    credit: float  # seconds for which the guide has borne it out, less those for which it has not
    velocity: complex = 0j  # in cells a frame
    missed: int = 0  # frames

    @property
    def expected(self) -> complex:
        return self.place + self.velocity * (self.missed + 1)

    def follow(self, piece: Piece, seconds: float) -> None:
        """The piece is its own."""
        # A centroid also moves as a region is covered, which says nothing of its speed.
        steadiness = min(piece.area / self.area, self.area / piece.area) ** 4
        velocity = (piece.place - self.place) / (self.missed + 1)
        self.velocity += _VELOCITY_RATE * steadiness * (velocity - self.velocity)
        self.area += _AREA_RATE * (piece.area - self.area)
        self.arrive(piece.place, seconds, borne_out=True)

    def arrive(self, place: complex, seconds: float, *, borne_out: bool) -> None:
        step = (seconds - self.seen) / (self.missed + 1)
        self.credit = min(self.credit + (step if borne_out else -step), _MAX_CREDIT)
        self.place, self.seen, self.missed, self.velocity = place, seconds, -1, _COASTING * self.velocity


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
        new = [index for index in range(len(pieces)) if index not in owners]
        for index in sorted(new, key=lambda index: (pieces[index].kind, pieces[index].place.real)):
            owners[index] = Track(next(self._numbers), *pieces[index], seconds, 0 if self._tracks else _FIRST_CREDIT)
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
    """The track of each piece that has one, by the piece's index."""
    if not (tracks and pieces):
        return {}
    known = np.array([(track.kind, track.area, track.place, track.expected) for track in tracks], complex)
    pairs = _best_pairs(known, np.array(pieces, complex)).tolist()
    return {index: tracks[row] for index, row in enumerate(pairs) if row >= 0}


@kernel
def _best_pairs(tracks: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    """For each piece, the row of its track, or -1. The cheapest pairs are taken first."""
    pairs = [(0.0, 0, 0)][:0]
    for row, track in enumerate(tracks):
        kind, area, last, expected = int(track[0].real), track[1].real, track[2], track[3]
        for index, piece in enumerate(pieces):
            if piece[0].real == kind:
                radii = math.sqrt(area / math.pi) + math.sqrt(piece[1].real / math.pi) + 1
                distance = min(abs(piece[2] - expected) / radii, abs(piece[2] - last) / radii + _STOP_COST)
                cost = distance + _SIZE_COST * abs(math.log(piece[1].real / area))
                if cost < _MAX_COST[kind]:
                    heappush(pairs, (cost, row, index))
    rows, taken = np.full(len(pieces), -1), np.zeros(len(tracks), np.bool_)
    while pairs:
        _, row, index = heappop(pairs)
        if rows[index] < 0 and not taken[row]:
            rows[index], taken[row] = row, True
    return rows


def _guests(tracks: list[Track], owners: dict[int, Track], pieces: list[Piece]) -> dict[int, list[Track]]:
    """The tracks that have run into another's piece, by the piece's index."""
    guests: dict[int, list[Track]] = {}
    hosts = {owner: index for index, owner in owners.items()}
    for track in tracks:
        if track in hosts or track.credit < (0 if track.kind == HAND else _MIN_CREDIT):
            continue
        expected, reach = track.expected, _SHARING_REACH[track.kind]
        for host, index in hosts.items():
            kind, area, place = piece = pieces[index]
            near = kind == track.kind and abs(expected - place) ** 2 < reach**2 * area
            if near and _holds(piece, [host, *guests.get(index, [])], track):
                guests.setdefault(index, []).append(track)
                break
    return guests


def _holds(piece: Piece, known: list[Track], guest: Track) -> bool:
    """Whether the piece holds the guest as well as the tracks `known` in it."""
    if guest.kind != HAND:
        return _has_room(piece, [*known, guest])
    # Hands come in pairs, and one may lie right over the other.
    inside = abs(guest.expected - piece.place) ** 2 < piece.area
    covered = inside and guest.credit >= _MIN_CREDIT and guest.area > _SHOWING * piece.area
    return len(known) == 1 and (covered or _has_room(piece, [*known, guest]))


def _has_room(piece: Piece, tracks: list[Track]) -> bool:
    *smaller, largest = sorted(track.area for track in tracks)
    return piece.area > largest + _SHOWING * max(sum(smaller), largest / 2)


def _divide(cells: np.ndarray, labels: list[int], tracks: list[Track], piece: Piece, seconds: float) -> None:
    """Give each cell of the piece, whose label is the first, to the track that is nearest for its size."""
    seeds = np.array([(label, track.area, track.expected) for label, track in zip(labels, tracks, strict=True)])
    has_room = _has_room(piece, tracks)
    for track, (size, total) in zip(tracks, _nearest(cells, seeds, piece.place, piece.area).tolist(), strict=True):
        if size:
            # Where one covers the other, their shares would hold them back from crossing.
            place = total / size if has_room else (track.expected + piece.place) / 2
            # Hands may stay clasped for long, but a face in two halves is a mistake.
            track.arrive(place, seconds, borne_out=has_room and piece.kind == HAND)


@kernel
def _nearest(cells: np.ndarray, seeds: np.ndarray, centre: complex, area: float) -> np.ndarray:
    """A seed is a label, an area and a place. The places are first moved and scaled, as a group, to suit the piece.

    Gives each seed's count of cells, and the sum of their places.
    """
    middle, whole, widest = 0j, 0.0, 1e-6
    for _, weight, place in seeds:
        whole += weight.real
        middle += weight.real / whole * (place - middle)
    for place in seeds[:, 2]:
        widest = max(widest, abs(place - middle))
    scale, sums = math.sqrt(area / 8) / widest, np.zeros((len(seeds), 2), np.complex128)
    for y in range(cells.shape[0]):
        for x in range(cells.shape[1]):
            if cells[y, x] == seeds[0, 0].real:
                best, least = 0, np.inf
                for index in range(len(seeds)):
                    distance = abs(complex(x, y) - centre - scale * (seeds[index, 2] - middle)) ** 2
                    if distance / seeds[index, 1].real < least:
                        best, least = index, distance / seeds[index, 1].real
                cells[y, x] = int(seeds[best, 0].real)
                sums[best, 0] += 1
                sums[best, 1] += complex(x, y)
    return sums
