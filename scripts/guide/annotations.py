"""What a picture's published mask and its landmarks say for certain, pixel by pixel."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from scripts.guide.landmarks import EARS, NOSE, Landmarks, landmarks_of
from scripts.guide.sources import DONT_CARE, SKIN, Picture

FACE, HAND, BODY, UNKNOWN = range(4)

# MediaPipe's numbering of the face mesh, the hand and the pose.
_EYES = (
    [33, 163, 145, 154, 133, 157, 159, 161],
    [263, 390, 374, 381, 362, 384, 386, 388],
)
_LIPS = [61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291, 409, 270, 269, 267, 0, 37, 39, 40, 185]
_BROWS = ([46, 53, 52, 65, 55, 107, 66, 105, 63, 70], [276, 283, 282, 295, 285, 336, 296, 334, 293, 300])
_NOSE_AND_CHEEKS = [195, 118, 50, 4, 280, 347]
_CHIN, _FOREHEAD = 152, 10
_WRIST, _KNUCKLE, _PALM = 0, 9, [0, 1, 2, 5, 9, 13, 17]
_FINGERS = [list(range(first, first + 4)) for first in range(1, 21, 4)]
_POSE_EYES_AND_MOUTH, _TORSO = [2, 5, 9, 10], [11, 12, 24, 23]
_LIMBS = [[11, 13, 15], [12, 14, 16], [23, 25, 27, 31], [24, 26, 28, 32]]
_POSE_HANDS = [(15, [17, 19]), (16, [18, 20])]  # the wrist, and two knuckles

# What nothing marks is faintly believed to be background, or the teacher would paint the walls behind people.
_BYSTANDERS_ARE_RARE, _SKIN_IS_RARE = 40, 12
_LASHES = 1.2  # the mesh outlines the eyeball, and an eye is this much larger
_VISIBLE = 0.6
_FRACTION_BITS = 4


class Annotation(NamedTuple):
    """All uint8, at the picture's size."""

    skin: np.ndarray  # 0 to 255
    known: np.ndarray  # how far `skin` is to be believed, up to 255
    kind: np.ndarray  # what a pixel is, if it is skin


def annotate(picture: Picture, shape: tuple[int, ...]) -> Annotation:
    mask, marks = picture.published_mask(shape), landmarks_of(picture)
    skin, known = (SKIN * part.view(np.uint8) for part in (mask == SKIN, mask != DONT_CARE))
    kind = kinds(marks, mask.shape)
    if picture.entry.source.truth == "partial":
        known = cv2.min(known, cv2.max(_marked_person(skin, marks), _unless_near_people(kind, _BYSTANDERS_ARE_RARE)))
    if picture.has_mask:
        if marks.pose and not marks.faces:  # features that cannot be cut out must not be taught as skin
            for point in np.array(marks.pose)[_POSE_EYES_AND_MOUTH, :2]:
                _line(known, np.array([point, point]), 0, 0.35 * _head_width(np.array(marks.pose)))
        for face, brow in product(marks.faces, _BROWS):
            _fill(known, np.array(face)[brow], 0)
    elif not picture.entry.no_skin:  # or all that the teacher knew of video frames would be those without skin
        for hand in marks.hands:
            _draw_hand(skin, np.array(hand), SKIN, width=0.06)
        for face in marks.faces:
            _fill(skin, _hull(np.array(face)[_NOSE_AND_CHEEKS]), SKIN)
        known = cv2.max(skin, _unless_near_people(kind, _SKIN_IS_RARE))
    features = eyes_and_lips(Landmarks() if picture.entry.no_skin else marks, mask.shape)
    return Annotation(cv2.subtract(skin, features), cv2.max(known, features), kind)


def _unless_near_people(kind: np.ndarray, belief: int) -> np.ndarray:
    near = cv2.blur((kind != UNKNOWN).view(np.uint8) * np.uint8(255), (31, 31)) > 0
    return np.where(near, np.uint8(0), np.uint8(belief))


def _marked_person(skin: np.ndarray, marks: Landmarks) -> np.ndarray:
    """Where a mask that leaves out bystanders, or all but the head, can be believed."""
    person, pose = np.zeros_like(skin), np.array(marks.pose)
    spots = np.argwhere(skin)[:, ::-1]
    _fill(person, _hull(spots), 255, margin=36)
    if len(pose) and len(spots) and spots[:, 1].max() > pose[_TORSO, 1].mean():
        _draw_limbs(person, pose, 255)
    for hand in marks.hands:
        reach = _draw_hand(np.zeros_like(skin), np.array(hand), 1, width=0.6) > 0
        if skin[reach].sum() < 0.2 * SKIN * reach.sum():
            person[reach] = 0
    return cv2.max(person, skin)


def eyes_and_lips(marks: Landmarks, shape: tuple[int, ...]) -> np.ndarray:
    """0 to 255, drawn at four times the size, so that a small face loses only a share of each pixel."""
    if not marks.faces:
        return np.zeros(shape, np.uint8)
    drawn = np.zeros((4 * shape[0], 4 * shape[1]), np.uint8)
    for face in (4 * np.array(face) for face in marks.faces):
        _fill(drawn, face[_LIPS], 255)
        for eye in (face[eye] for eye in _EYES):
            _fill(drawn, eye, 255, margin=(_LASHES - 1) * np.ptp(eye, axis=0).max())
    return cv2.resize(drawn, shape[::-1], interpolation=cv2.INTER_AREA)


def kinds(marks: Landmarks, shape: tuple[int, ...]) -> np.ndarray:
    """Drawn from back to front: limbs and necks, heads, then hands."""
    kind = np.full(shape, UNKNOWN, np.uint8)
    pose, faces, hands = np.array(marks.pose), list(map(np.array, marks.faces)), list(map(np.array, marks.hands))
    _draw_limbs(kind, pose, BODY)
    for hand in hands:
        palm = hand[_WRIST] - hand[_KNUCKLE]
        _line(kind, hand[_WRIST] + np.outer([0.6, 1.6], palm), BODY, _palm_size(hand))
    for face in faces:
        down = face[_CHIN] - face[_FOREHEAD]
        _line(kind, face[_CHIN] + np.outer([0.1, 0.5], down), BODY, 0.8 * np.hypot(*down))
    if len(pose) and not faces:
        middle = pose[[NOSE, *EARS], :2].mean(0)
        _line(kind, np.array([middle, middle]), UNKNOWN, 2 * _head_width(pose))
        _line(kind, np.array([middle, middle]), FACE, 1.2 * _head_width(pose))
    for wrist, knuckles in _POSE_HANDS if len(pose) else []:
        palm = pose[knuckles, :2].mean(0) - pose[wrist, :2]
        size = max(np.hypot(*palm), 0.4 * _head_width(pose))
        if not any(np.hypot(*(hand[_WRIST] - pose[wrist, :2])) < 2 * size for hand in hands):
            _line(kind, pose[wrist, :2] + np.outer([0.3, 2], palm), UNKNOWN, 2.2 * size)
            if pose[wrist, 2] > _VISIBLE:
                _line(kind, pose[wrist, :2] + np.outer([0.9, 1.7], palm), HAND, 1.4 * size)
    for face in faces:
        scalp = face + 0.35 * (face - face[_CHIN]) * (face[:, 1:] < face[:, 1].mean())
        _fill(kind, _hull(np.vstack([face, scalp])), FACE)
    for hand in hands:
        _draw_hand(kind, hand, UNKNOWN, width=0.5)
    for hand in hands:
        _draw_hand(kind, hand, HAND, width=0.25)
    return kind


def outline(points: np.ndarray, kind: int, shape: tuple[int, ...]) -> np.ndarray:
    """The pixels that surely belong to one face or hand."""
    drawn = np.zeros(shape, np.uint8)
    if kind == HAND:
        _draw_hand(drawn, points, 1, width=0.15)
    else:
        _fill(drawn, _hull(points), 1)
    return drawn


def _draw_limbs(image: np.ndarray, pose: np.ndarray, value: int) -> None:
    if len(pose):
        _fill(image, pose[_TORSO, :2], value)
        for limb in _LIMBS:
            _line(image, pose[limb][np.cumprod(pose[limb, 2] > _VISIBLE) > 0, :2], value, 0.9 * _head_width(pose))


def _draw_hand(image: np.ndarray, hand: np.ndarray, value: int, width: float) -> np.ndarray:
    thickness = width * _palm_size(hand)
    _fill(image, _hull(hand[_PALM]), value, margin=thickness)
    for finger in _FINGERS:
        _line(image, hand[finger], value, thickness)
    return image


def _palm_size(hand: np.ndarray) -> float:
    return float(max(np.hypot(*np.ptp(hand[_PALM], axis=0)) * 0.85, 1))


def _head_width(pose: np.ndarray) -> float:
    return float(
        max(np.hypot(*np.ptp(pose[[NOSE, *EARS], :2], axis=0)), 0.2 * np.hypot(*(pose[11, :2] - pose[23, :2])))
    )


def _hull(points: np.ndarray) -> np.ndarray:
    return cv2.convexHull(points.astype(np.float32))[:, 0] if len(points) else points


def _fixed_point(points: np.ndarray) -> list[np.ndarray]:
    return [np.rint((points - 0.5) * 2**_FRACTION_BITS).astype(np.int32)]


def _line(image: np.ndarray, points: np.ndarray, value: int, thickness: float, *, closed: bool = False) -> None:
    if len(points):
        cv2.polylines(image, _fixed_point(points), closed, value, max(round(thickness), 1), shift=_FRACTION_BITS)


def _fill(image: np.ndarray, points: np.ndarray, value: int, margin: float = 0) -> None:
    if len(points):
        cv2.fillPoly(image, _fixed_point(points), value, shift=_FRACTION_BITS)
        _line(image, points, value, margin, closed=True)
