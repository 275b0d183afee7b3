"""Batches of augmented crops from the pictures that the teacher labelled."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from scripts.guide import augment
from scripts.guide.network import DESCRIPTION_SIZE, STRIDE
from scripts.guide.pictures import Picture

COARSE = 16
# Each source's share of the crops, and the range of scales at which it is shown in a crop of 192 pixels.
SOURCES = {
    "skin/ccp": (20, 0.4, 1.7),
    "skin/hgr": (3, 0.12, 0.7),
    "skin/fasseg": (2, 0.1, 0.8),
    "skin/hands": (0.7, 0.25, 0.9),
    "unlabelled/openimages_people": (21, 0.5, 1.7),
    "unlabelled/hagrid": (7, 0.4, 1.5),
    "unlabelled/hagrid_more": (10, 0.4, 1.5),
    "unlabelled/fairface": (9, 0.15, 1.2),
    "unlabelled/coco": (3.5, 0.5, 1.7),
    "unlabelled/coco_more": (0.8, 0.5, 1.7),
    "unlabelled/congress": (1, 0.2, 1.0),
    "unlabelled/asl_hands": (1.5, 0.2, 1.0),
    "unlabelled/clothing_things": (1.5, 0.3, 1.2),
    "unlabelled/openimages_things": (10, 0.5, 1.6),
    "no_skin/houses": (4, 0.5, 1.6),
    "no_skin/coco": (3, 0.5, 1.8),
    "no_skin/cardboard": (0.6, 0.3, 1.0),
    "no_skin/fire": (0.4, 0.6, 1.6),
}
OTHER_SOURCE = (5, 0.4, 1.5)


@dataclass
class Example:
    """A picture with its label (255 for skin) and its patches' descriptions."""

    source: str
    rgb: np.ndarray
    skin: np.ndarray
    description: np.ndarray

    @classmethod
    def load(cls, picture: Picture, labels: Path) -> "Example":
        skin = cv2.imread(str(labels / f"{picture.name}.png"), cv2.IMREAD_GRAYSCALE)
        return cls(f"{picture.kind}/{picture.source}", picture.rgb(), skin, np.load(labels / f"{picture.name}.npy"))

    @cached_property
    def skin_spots(self) -> np.ndarray:
        return 4 * np.argwhere(self.skin[::4, ::4] > 200)[:, ::-1]

    @property
    def is_dark_skinned(self) -> bool:
        return len(self.skin_spots) > 0 and cv2.mean(self.rgb, (self.skin > 200).view(np.uint8))[0] < 125


class Crops:
    def __init__(self, examples: list[Example]) -> None:
        self.examples = examples
        sources = np.array([example.source for example in examples])
        self.chances = np.array([2.0 if example.is_dark_skinned else 1.0 for example in examples])
        for source in set(sources):
            self.chances[sources == source] *= (
                SOURCES.get(source, OTHER_SOURCE)[0] / self.chances[sources == source].sum()
            )
        self.chances /= self.chances.sum()
        self.skinless = [example for example in examples if not len(example.skin_spots)]

    def batch(self, rng: Generator, size: int, side: int) -> tuple[np.ndarray, ...]:
        """Pixels (size, side, side, 3), skin from 0 to 1 at the guide's stride, and descriptions (zero if unknown)."""
        picks = rng.choice(len(self.examples), size, p=self.chances)
        return tuple(map(np.stack, zip(*(self._scene(rng, self.examples[pick], side) for pick in picks), strict=True)))

    def _scene(self, rng: Generator, example: Example, side: int) -> tuple[np.ndarray, ...]:
        rgb, skin, description, inside = _view(rng, example, side)
        cut_out = skin.any() and rng.random() < 0.15
        if cut_out or (inside.mean() < 160 and rng.random() < 0.6):
            # Other backgrounds: behind the skin and a margin, or around a picture smaller than the crop.
            behind, _, behind_description, _ = _view(rng, self.skinless[rng.integers(len(self.skinless))], side)
            if cut_out:
                inside = cv2.min(inside, cv2.dilate(skin, np.ones((rng.choice([1, 1, 9, 21]),) * 2, np.uint8)))
            share = cv2.blur(inside, (3, 3)) * np.float32(1 / 255)
            rgb = cv2.blendLinear(rgb, behind, share, 1 - share)
            skin = cv2.min(skin, inside)
            coarse = _shrunk(inside, COARSE)[..., None]
            description = description * (coarse > 0.7) + behind_description * (coarse < 0.1)
        return augment.degrade(rng, augment.relight(rng, rgb, skin)), _shrunk(skin, STRIDE), description


def _shrunk(mask: np.ndarray, factor: int) -> np.ndarray:
    return cv2.resize(mask, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA) * np.float32(1 / 255)


def _view(rng: Generator, example: Example, side: int) -> tuple[np.ndarray, ...]:
    """A random crop: its pixels, label and descriptions, and where it is not the picture's mirror image."""
    size, spots = np.array(example.skin.shape[::-1]), example.skin_spots
    centre = spots[rng.integers(len(spots))] if len(spots) and rng.random() < 0.8 else size * rng.uniform(0.2, 0.8, 2)
    _, smallest, largest = SOURCES.get(example.source, OTHER_SOURCE)
    framing = augment.random_framing(rng, centre, augment.log_uniform(rng, smallest, largest * side / 192), side)
    inside = cv2.warpAffine(np.full_like(example.skin, 255), framing, (side, side), flags=cv2.INTER_NEAREST)

    centres = (np.indices((side // COARSE,) * 2)[::-1].transpose(1, 2, 0) + 0.5) * COARSE
    where = (centres - framing[:, 2]) @ np.linalg.inv(framing[:, :2]).T / size
    mirrored = 0.9999 * (1 - np.abs(where % 2 - 1))
    column, row = (mirrored * example.description.shape[1::-1]).astype(int).transpose(2, 0, 1)
    description = example.description[row, column].reshape(*row.shape, DESCRIPTION_SIZE).astype(np.float32)
    return augment.crop(example.rgb, framing, side), augment.crop(example.skin, framing, side), description, inside
