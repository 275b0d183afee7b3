"""The guide's edge, moved onto the picture's own by a guided filter in colour (He, Sun and Tang 2013).

Around each cell of the guide's grid, the chance of skin is fitted as a linear function of colour. Only the functions
are enlarged, and each pixel's own colour then gives its evidence (He and Sun 2015). So the edge is as sharp or as soft
as the picture's.

One departure: what colour leaves unexplained comes from the guide's chance at that cell, and not from the window's
mean, which would blur away lips and fingers wherever they are coloured like their surroundings.
"""

from itertools import combinations_with_replacement

import cv2
import numpy as np

from skinseg_cli.colour.histogram import EVIDENCE_ZERO, STEPS_PER_NAT
from skinseg_cli.guide.resize import resized_plane
from skinseg_cli.jit import kernel
from skinseg_cli.methods.finish import LINEAR_TO
from skinseg_cli.records import Picture

_FIT_RADIUS, _BLEND_RADIUS = 10, 4  # cells
_PASSES = 2
_NOISE = 30.0  # the filter's epsilon: a variance in levels of R, G and B that says nothing of an edge
_LEAST_VARIANCE = 0.01  # of skin against background, where a window holds only one of them
_FIT_WEIGHT, _GUIDE_WEIGHT = 8.0, 0.1  # of the fitted chance, and of the guide's own log odds
_SOLID = float(STEPS_PER_NAT * LINEAR_TO)
_GAP, _GAP_GAIN = np.ones((15, 15), np.uint8), 0.2  # cells, and the share of its own depth that a gap gains


def deepened_gaps(logits: np.ndarray) -> np.ndarray:
    """The guide hedges on what is narrow and has skin on both sides: eyes, lips, and the space between fingers."""
    return logits - np.float32(_GAP_GAIN) * cv2.morphologyEx(logits, cv2.MORPH_BLACKHAT, _GAP)


def refined_evidence(picture: Picture, logits: np.ndarray) -> np.ndarray:
    """Each pixel's byte of evidence, from float32 log odds on a grid that covers the picture."""
    grid = logits.shape[1], logits.shape[0]
    to_rgb = picture.encoding.to_rgb[:, :3]
    planes = np.stack([resized_plane(picture, index, grid) for index in range(3)]).astype(np.float32) - 128
    means, inverse = _colour_statistics(planes, _NOISE * np.linalg.inv(to_rgb.T @ to_rgb))
    refined = logits
    guides_chance = _centred_chance(logits)
    for _ in range(_PASSES):
        chance = _centred_chance(refined)
        mean_chance = _mean(chance)
        covariances = np.stack([_mean(plane * chance) for plane in planes]) - means * mean_chance
        fitted = inverse[0] * covariances[0] + inverse[1] * covariances[1] + inverse[2] * covariances[2]
        explained = (fitted * covariances).sum(0) / (0.25 - mean_chance**2 + _LEAST_VARIANCE)
        intercept = _mean(explained * mean_chance - (fitted * means).sum(0), _BLEND_RADIUS)
        unexplained = (1 - _mean(explained, _BLEND_RADIUS)) * guides_chance
        slopes = _FIT_WEIGHT * np.stack([_mean(slope, _BLEND_RADIUS) for slope in fitted])
        offset = _FIT_WEIGHT * (intercept + unexplained) + _GUIDE_WEIGHT * logits
        refined = (slopes * planes).sum(0) + offset
    return _evaluated(cv2.merge([*slopes, offset]) * np.float32(STEPS_PER_NAT), picture)


def _centred_chance(logits: np.ndarray) -> np.ndarray:
    """From -0.5 to 0.5."""
    return np.tanh(logits / 2) / 2


def _mean(cells: np.ndarray, radius: int = _FIT_RADIUS) -> np.ndarray:
    return cv2.blur(cells, (2 * radius + 1,) * 2)


def _colour_statistics(planes: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Around each cell, the mean (3, rows, columns) and the inverse of the covariance (3, 3, rows, columns)."""
    means = np.stack([_mean(plane) for plane in planes])
    covariance = np.empty((3, *planes.shape), np.float32)
    for i, j in combinations_with_replacement(range(3), 2):
        covariance[i, j] = covariance[j, i] = _mean(planes[i] * planes[j]) - means[i] * means[j] + noise[i, j]
    # By cofactors: NumPy's own inverse is slow over so many small matrices.
    cofactors = np.empty_like(covariance)
    for i, j in combinations_with_replacement(range(3), 2):
        one, other = covariance[i - 2], covariance[i - 1]
        cofactors[i, j] = cofactors[j, i] = one[j - 2] * other[j - 1] - one[j - 1] * other[j - 2]
    return means, cofactors / (cofactors[0] * covariance[0]).sum(0)


def _evaluated(functions: np.ndarray, picture: Picture) -> np.ndarray:
    """`functions` is (rows, columns, 4): the slope for each plane, from its level of 128, and the offset."""
    size = picture.width, picture.height
    first, second, third = picture.planes
    if picture.chroma_shift:  # interpolated, or the edge would show chroma's steps
        second, third = (resized_plane(picture, index, size) for index in (1, 2))
    padded = cv2.copyMakeBorder(functions, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    evidence = np.zeros(size[::-1], np.uint8)
    _evaluate(
        first, second, third, padded, _places(size[0], functions.shape[1]), _places(size[1], len(functions)), evidence
    )
    return evidence


def _places(pixels: int, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """On a grid with a border of one: how far each pixel is past a point, and the first pixel after each point."""
    places = (np.arange(pixels) + 0.5) * cells / pixels + 0.5
    return (places % 1).astype(np.float32), np.searchsorted(places, np.arange(cells + 2)).astype(np.uint32)


@kernel
def _verdict(grid: np.ndarray, row: int, column: int) -> int:
    """1 where a point's function is solid skin for every colour, -1 where it is solid background, and else 0."""
    swing = 128 * (abs(grid[row, column, 0]) + abs(grid[row, column, 1]) + abs(grid[row, column, 2]))
    return int(grid[row, column, 3] - swing > _SOLID) - int(grid[row, column, 3] + swing < -_SOLID)


@kernel
def _between(grid: np.ndarray, row: int, column: int, below: np.float32) -> tuple[float, float, float, float]:
    above = np.float32(1) - below
    return (
        above * grid[row, column, 0] + below * grid[row + 1, column, 0],
        above * grid[row, column, 1] + below * grid[row + 1, column, 1],
        above * grid[row, column, 2] + below * grid[row + 1, column, 2],
        above * grid[row, column, 3] + below * grid[row + 1, column, 3],
    )


@kernel
def _evaluate(
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    grid: np.ndarray,
    across: tuple[np.ndarray, np.ndarray],
    down: tuple[np.ndarray, np.ndarray],
    evidence: np.ndarray,
) -> None:
    """A tile at a time, each between four points of the grid. Most are solid, and need no look at their pixels."""
    (x_parts, x_starts), (y_parts, y_starts), middle = across, down, np.float32(128)
    for row in range(len(grid) - 1):
        east_verdict = _verdict(grid, row, 0) + _verdict(grid, row + 1, 0)
        for column in range(grid.shape[1] - 1):
            west_verdict = east_verdict
            east_verdict = _verdict(grid, row, column + 1) + _verdict(grid, row + 1, column + 1)
            if west_verdict + east_verdict == -4:
                continue
            for y in range(y_starts[row], y_starts[row + 1]):
                if west_verdict + east_verdict == 4:
                    for x in range(x_starts[column], x_starts[column + 1]):
                        evidence[y, x] = 255
                    continue
                west, east = _between(grid, row, column, y_parts[y]), _between(grid, row, column + 1, y_parts[y])
                for x in range(x_starts[column], x_starts[column + 1]):
                    a, b, c = first[y, x] - middle, second[y, x] - middle, third[y, x] - middle
                    left = west[0] * a + west[1] * b + west[2] * c + west[3]
                    right = east[0] * a + east[1] * b + east[2] * c + east[3]
                    evidence[y, x] = min(max(EVIDENCE_ZERO + left + x_parts[x] * (right - left), 0), 255)
