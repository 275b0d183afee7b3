"""The training pictures: where they are, and which are held out."""

import re
import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

SKIN, DONT_CARE = 255, 128
HELD_OUT_ONE_IN = 16
REPEATS_OF_OTHERS = {f"fasseg/train_{number}" for number in range(15, 21)}


@dataclass(frozen=True)
class Picture:
    path: Path

    @property
    def source(self) -> str:
        return self.path.parents[1].name

    @property
    def kind(self) -> str:
        """`skin`, `no_skin` or `unlabelled`."""
        return self.path.parents[2].name

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.source}-{self.path.stem}"

    @property
    def held_out(self) -> bool:
        """People repeat in hgr and scenes in hands, so those are split by person, or not at all."""
        if self.source == "hands":
            return False
        person = re.search(r"hgr.*_id\d+", self.path.stem)
        return zlib.crc32((person[0] if person else self.name).encode()) % HELD_OUT_ONE_IN == 0

    def rgb(self) -> np.ndarray:
        return cv2.imread(str(self.path), cv2.IMREAD_COLOR_RGB)

    def published_mask(self) -> np.ndarray:
        if self.kind == "no_skin":
            return np.zeros(self.rgb().shape[:2], np.uint8)
        return cv2.imread(str(self.path.parents[1] / "masks" / f"{self.path.stem}.png"), cv2.IMREAD_GRAYSCALE)


def find_pictures(train: Path) -> list[Picture]:
    pictures = [Picture(path) for path in sorted(train.glob("*/*/images/*"))]
    if not pictures:
        raise SystemExit(f"{train}: no pictures under KIND/SOURCE/images")
    return [picture for picture in pictures if f"{picture.source}/{picture.path.stem}" not in REPEATS_OF_OTHERS]
