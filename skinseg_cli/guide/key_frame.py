"""A key frame's answer, carried to the frames around it and blended with another's."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from skinseg_cli.guide import flow
from skinseg_cli.guide.flow import Motion, Thumbnail
from skinseg_cli.guide.look import Look
from skinseg_cli.guide.network import PARTS_CHANNELS
from skinseg_cli.guide.parts import add_moved_parts
from skinseg_cli.records import SURE, GuideMaps

_JITTER, _JITTER_KEPT = 1.5, 0.75  # log odds by which looks at one scene differ, and how much of that is smoothed away


class KeyFrame:
    def __init__(self, look: Look, thumbnail: Thumbnail, *, search: bool) -> None:
        self.look, self.skin, self.search = look, look.skin, search
        self.strips, self.skin_blocks = thumbnail.strips(1), flow.blocks_with_skin(look.skin)

    def at_rest(self) -> "Carried":
        return Carried(self, Motion.none(self.skin_blocks))

    def steady(self, earlier: "Carried") -> None:
        """Where the picture matches the last key frame's, lean towards that answer, or the edge would quiver."""
        likeness = cv2.resize(earlier.motion.likeness, self.skin.shape[::-1])
        self.skin = self.skin + _JITTER_KEPT * likeness * (blend(earlier).skin - self.skin).clip(-_JITTER, _JITTER)


class Carried(NamedTuple):
    """A key frame, as seen from another frame."""

    key: KeyFrame
    motion: Motion

    def through(self, thumbnails: Iterable[Thumbnail], towards: KeyFrame) -> list["Carried"]:
        """Carry it on through each frame in turn, minding also the skin of the key frame that it approaches."""
        key, motion, steps = self.key, self.motion, []
        for thumbnail in thumbnails:
            motion = flow.match(key.strips, key.skin_blocks, thumbnail, motion, towards.skin_blocks, search=key.search)
            steps.append(Carried(key, motion))
        return steps


def blend(*sides: Carried) -> GuideMaps:
    """Each block takes more from the side that is nearer in time, and that matches the picture better."""
    weights = [side.motion.likeness / max(side.motion.age, 1) for side in sides]
    total = sum(weights[1:], weights[0])
    shares = [weight / total for weight in weights]
    skin = np.full(sides[0].key.skin.shape, -SURE, np.float32)
    for side, share in zip(sides, shares, strict=True):
        flow.add_moved(side.key.skin, side.motion, share, skin)

    def parts() -> np.ndarray | None:
        total = np.zeros((*shares[0].shape, PARTS_CHANNELS), np.float32)
        for side, share in zip(sides, shares, strict=True):
            if side.key.look.parts is None:
                return None
            add_moved_parts(side.key.look.parts, side.motion, share, total)
        return total

    return GuideMaps(skin, parts)


def disagreement(one: Carried, other: Carried) -> float:
    """The percentage of the skin that only one side marks. A speck that is alone in the picture counts for less."""
    first, second = (blend(side).skin > 0 for side in (one, other))
    return 100 * np.count_nonzero(first ^ second) / (first.sum() + second.sum() + first.size / 1000)
