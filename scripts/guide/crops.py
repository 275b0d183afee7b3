"""Batches of augmented crops from the pictures that the teacher labelled."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from scripts.guide import augment
from scripts.guide.annotations import BODY, FACE, HAND
from scripts.guide.network import COARSE_STRIDE, OFFSET_UNIT, PARTS_STRIDE, SKIN_STRIDE
from scripts.guide.sources import SKIN, Picture, read_image

SCALES_AT = 192  # the side of the crops for which the manifest gives its scales
SURE = 200
DARK = 125  # of red
LARGE_SKIN = 600  # spots, each of 16 pixels
GAP = 11  # cells
PLAIN = 35  # levels of deviation
TILES = 4  # each way: mirror images of a picture hold other faces and hands


class Example:
    """A picture with its label and its patches' descriptions."""

    def __init__(self, picture: Picture) -> None:
        self.entry, self.rgb = picture.entry, picture.rgb()
        self.skin, self.kind, self.part = cv2.split(read_image(picture.file("labels", ".png"), cv2.IMREAD_COLOR_BGR))
        self.description = np.load(picture.file("labels", ".npy"))
        sure = self.skin[::4, ::4] > SURE
        self.spots = 4 * np.argwhere(sure)[:, ::-1].astype(np.int16)
        self.spot_kinds = self.kind[::4, ::4][sure]
        self.colour = np.array(cv2.mean(self.rgb[::4, ::4], sure.view(np.uint8))[:3])
        # Dark skin is scarce, and faces are the easiest.
        dark = sure.any() and self.colour[0] < DARK
        self.interest = (1 + 0.7 * dark) * (1 + (self.spot_kinds != FACE).mean() if sure.any() else 0.7)


class Scene(NamedTuple):
    rgb: np.ndarray
    skin: np.ndarray  # 0 to 255
    kind: np.ndarray
    part: np.ndarray  # a number for each face and hand, or 0
    description: np.ndarray  # at the coarse stride; zero where unknown
    inside: np.ndarray  # 255 where the crop is not a mirror image

    def under(self, other: "Scene", cover: np.ndarray) -> "Scene":
        """This scene, with the other laid over it where `cover` is 255."""
        share, over = cv2.blur(cover, (3, 3)) * np.float32(1 / 255), cover > 127
        coarse = _shrunk(share, COARSE_STRIDE)[..., None]
        return Scene(
            cv2.blendLinear(other.rgb, self.rgb, share, 1 - share),
            cv2.blendLinear(other.skin, self.skin, share, 1 - share),
            np.where(over, other.kind, self.kind),
            np.where(over, (other.part + self.part.max()) * (other.part > 0), self.part),
            other.description * (coarse > 0.7) + self.description * (coarse < 0.1),
            self.inside,
        )


class Batch(NamedTuple):
    """Channels come last."""

    rgb: np.ndarray
    skin: np.ndarray  # 0 to 1
    gaps: np.ndarray  # 1 in the narrow places that skin surrounds
    kinds: np.ndarray  # the share of each cell that is face, hand and body
    offsets: np.ndarray  # x and y to the centre of the face or hand, and the weight of an error in them
    description: np.ndarray


class Crops:
    def __init__(self, examples: list[Example]) -> None:
        self.examples = examples
        self._interest = np.array([example.interest for example in examples], float)
        names = np.array([example.entry.source.name for example in examples])
        for source in {example.entry.source for example in examples}:
            self._interest[names == source.name] *= source.share / self._interest[names == source.name].sum()
        self.skinless = [example for example in examples if not len(example.spots)] or examples
        self._colours = np.array([example.colour for example in examples if len(example.spots)] or [np.zeros(3)])
        self.with_hands = [example for example in examples if (example.spot_kinds == HAND).sum() > 40] or examples

    def chances(self, weights: np.ndarray) -> np.ndarray:
        """Of drawing each picture."""
        return self._interest * weights / (self._interest @ weights)

    def batch(self, rng: Generator, picks: np.ndarray, side: int) -> Batch:
        crops = [_targets(rng, self._scene(rng, self.examples[pick], side)) for pick in picks]
        return Batch(*map(np.stack, zip(*crops, strict=True)))

    def _scene(self, rng: Generator, example: Example, side: int) -> Scene:
        if rng.random() < (0.1 if len(example.spots) > LARGE_SKIN else 0.02):
            return _view(example, _extreme_close_up(rng, example, side), side)
        if len(example.spots) and rng.random() < 0.15:
            return _view(example, _long_shot(rng, example, side), side)
        scene = _view(example, _framing(rng, example, side), side)
        # Dyed, a plain wall would be no different from a cheek.
        if side > SCALES_AT and not len(example.spots) and rng.random() < 0.35 and scene.rgb[..., 1].std() > PLAIN:
            return scene._replace(rgb=augment.dyed(rng, scene.rgb, rng.choice(self._colours)))
        cut_out = scene.skin.max() > SURE and rng.random() < 0.08
        if cut_out or (scene.inside.mean() < 160 and rng.random() < 0.6):
            # Other backgrounds: behind the skin and a margin, or around a picture smaller than the crop.
            other, cover = self.skinless[rng.integers(len(self.skinless))], scene.inside
            if cut_out:
                cover = cv2.min(cover, cv2.dilate(_solid(scene.skin), np.ones((rng.choice([9, 21]),) * 2, np.uint8)))
            scene = _view(other, _framing(rng, other, side), side).under(scene, cover)
        if scene.part.any() and rng.random() < 0.15:
            scene = self._with_a_hand(rng, scene)
        return scene

    def _with_a_hand(self, rng: Generator, scene: Scene) -> Scene:
        """Lay a hand against a face or another hand. Few pictures show that, and landmarks fail on most of them."""
        example, side = self.with_hands[rng.integers(len(self.with_hands))], len(scene.rgb)
        spots = example.spots[example.spot_kinds == HAND]
        if not len(spots):
            return scene
        (x, y), (row, column) = rng.choice(spots), rng.choice(np.argwhere(scene.part))
        areas = (scene.part == scene.part[row, column]).sum(), (example.part == example.part[y, x]).sum()
        scale = float(np.clip((areas[0] / areas[1]) ** 0.5 * rng.uniform(0.6, 1.1), 0.15, 2))
        framing = augment.random_framing(rng, np.array([x, y]), scale, side)
        framing[:, 2] = (column, row) - framing[:, :2] @ (x, y) + rng.normal(0, 0.3 * areas[0] ** 0.5, 2)
        hand = _view(example, framing, side)
        limb = cv2.min(_solid(hand.skin), hand.inside) * (hand.kind != FACE)
        gains = np.divide(*(np.add(cv2.mean(view.rgb, _solid(view.skin))[:3], 20) for view in (scene, hand)))
        return scene.under(hand._replace(rgb=cv2.transform(hand.rgb, np.diag(gains))), limb)


def _solid(skin: np.ndarray) -> np.ndarray:
    return cv2.threshold(skin, SKIN // 2, SKIN, cv2.THRESH_BINARY)[1]


def _shrunk(image: np.ndarray, factor: int) -> np.ndarray:
    return cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def _anywhere(rng: Generator, example: Example) -> np.ndarray:
    return example.skin.shape[::-1] * rng.uniform(0.2, 0.8, 2)


def _framing(rng: Generator, example: Example, side: int) -> np.ndarray:
    centre = _anywhere(rng, example)
    # Crops around skin teach fastest, but also that it is everywhere. The large ones, which come last, correct that.
    if len(example.spots) and rng.random() < (0.8 if side <= SCALES_AT else 0.7):
        # Each kind as often as the others, however small.
        centre = rng.choice(example.spots[example.spot_kinds == rng.choice(np.unique(example.spot_kinds))])
    least, greatest = example.entry.source.scales
    scale = augment.log_uniform(rng, least, greatest * (side / SCALES_AT) ** 0.5)
    return augment.random_framing(rng, centre, scale, side)


def _long_shot(rng: Generator, example: Example, side: int) -> np.ndarray:
    """The teacher misses tiny people, so the student learns them from larger ones, shrunk and mirrored into a crowd."""
    usual = example.entry.source.scales[0]
    scale = max(usual * augment.log_uniform(rng, 0.45, 1), side / (TILES - 1) / min(example.skin.shape))
    return augment.random_framing(rng, rng.choice(example.spots), scale, side)


def _extreme_close_up(rng: Generator, example: Example, side: int) -> np.ndarray:
    """A crop that is nearly all skin, as of a forehead, or all of something else."""
    depth = cv2.distanceTransform(np.pad(_solid(example.skin), 1), cv2.DIST_L1, 3)[1:-1, 1:-1]
    centre, reach = _anywhere(rng, example), rng.uniform(20, 60)
    if depth.max() > 14:
        centre, reach = rng.choice(np.argwhere(depth > 0.6 * depth.max()))[::-1], depth.max() * rng.uniform(0.8, 1.6)
    framing = augment.random_framing(rng, centre, side / (2 * reach), side)
    framing[:, 2] = side / 2 - framing[:, :2] @ centre
    return framing


def _view(example: Example, framing: np.ndarray, side: int) -> Scene:
    size = np.array(example.skin.shape[::-1])
    inverse = cv2.invertAffineTransform(framing)

    def places(stride: int) -> np.ndarray:
        """Where each cell's centre lies in the picture, from 0 to 1, or beyond in its mirror images."""
        centres = (np.indices((side // stride,) * 2)[::-1].transpose(1, 2, 0) + 0.5) * stride
        return (centres @ inverse[:, :2].T + inverse[:, 2]) / size

    mirrored = 0.9999 * (1 - np.abs(places(COARSE_STRIDE) % 2 - 1))
    column, row = (mirrored * example.description.shape[1::-1]).astype(int).transpose(2, 0, 1)
    tile = (np.floor(places(4)).astype(np.int32) % TILES @ [1, TILES]).repeat(4, 0).repeat(4, 1)
    kind, part = (augment.crop(layer, framing, side, cv2.INTER_NEAREST) for layer in (example.kind, example.part))
    return Scene(
        augment.crop(example.rgb, framing, side),
        augment.crop(example.skin, framing, side),
        kind,
        (tile + TILES**2 * part.astype(np.int32)) * (part > 0),
        example.description[row, column].astype(np.float32),
        cv2.warpAffine(np.full_like(example.skin, 255), framing, (side, side), flags=cv2.INTER_NEAREST),
    )


def _targets(rng: Generator, scene: Scene) -> Batch:
    skin = _shrunk(scene.skin, SKIN_STRIDE) * np.float32(1 / SKIN)
    kind, part = scene.kind[::SKIN_STRIDE, ::SKIN_STRIDE], scene.part[::SKIN_STRIDE, ::SKIN_STRIDE].ravel()
    cell = PARTS_STRIDE // SKIN_STRIDE
    kinds = np.dstack([_shrunk(skin * (kind == which), cell) for which in (FACE, HAND, BODY)])

    weight = skin.ravel() * (part > 0)
    area = np.bincount(part, weight) + 1e-3
    ways = [
        np.bincount(part, weight * axis)[part] / area[part] - axis
        for axis in np.indices(skin.shape).reshape(2, -1)[::-1]
    ]
    summed = _shrunk((weight * [*ways, np.ones_like(weight)]).T.reshape(*skin.shape, 3).astype(np.float32), cell)
    # An error counts in proportion to the part's size.
    importance = _shrunk((weight / np.sqrt(area[part] + 16)).reshape(skin.shape).astype(np.float32), cell)
    unit = OFFSET_UNIT / SKIN_STRIDE
    offsets = np.dstack([summed[..., :2] / (summed[..., 2:] + 1e-6) / unit, importance * unit])
    rgb = augment.degrade(rng, augment.harsh_light(rng, augment.relight(rng, scene.rgb, scene.skin)))
    gaps = cv2.morphologyEx(skin, cv2.MORPH_BLACKHAT, np.ones((GAP, GAP), np.uint8))
    return Batch(rgb, skin, gaps, kinds, offsets, scene.description)
