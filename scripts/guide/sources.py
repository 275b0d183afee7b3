"""The manifest of sources, and the pictures gathered from them into the work folder."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import msgspec
import numpy as np

SKIN, DONT_CARE = 255, 128


class Source(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    name: str
    made_by: str
    terms: str
    repository: str | None = None  # OWNER/NAME on GitHub; without one, the source is in the training data's folder
    commit: str | None = None
    pictures: str  # a glob
    masks: str = "../masks/{stem}.png"  # from the picture's folder
    # complete: masks mark all the skin. partial: they may leave out hands or bystanders.
    truth: Literal["complete", "partial", "no_skin", "unknown"] = "unknown"
    mask_error: int = 0  # pixels by which a mask's edge may be off
    only: str | None = None  # a file in lists/ that names the pictures to take
    skip: str | None = None  # a pattern for names to leave out
    group: str | None = None  # a pattern for what related pictures share, so that they are held out together
    part: tuple[int, int, int, int] | None = None  # x, y, width and height of the part to keep
    stretch: float = 1.0  # of the width, to undo a squeeze
    count: int | None = None  # how many to take, from as many groups as possible
    taught: int = 0  # how many of those the teacher is fitted on
    patches: int  # into how many the teacher divides a picture
    share: float  # of the student's crops, relative to the other sources
    scales: tuple[float, float]  # the least and the greatest enlargement in those crops


class Entry(msgspec.Struct, frozen=True):
    name: str
    source: Source
    held_out: bool
    taught: bool
    no_skin: bool


@dataclass(frozen=True)
class Picture:
    """A gathered picture. Each step of the training keeps one file for it, in a folder of its own."""

    work: Path
    entry: Entry

    @property
    def has_mask(self) -> bool:
        return self.entry.source.truth in {"complete", "partial"}

    def file(self, folder: str, suffix: str) -> Path:
        return self.work / folder / f"{self.entry.name}{suffix}"

    def rgb(self) -> np.ndarray:
        return read_image(self.file("pictures", ".jpg"), cv2.IMREAD_COLOR_RGB)

    def published_mask(self, shape: tuple[int, ...]) -> np.ndarray:
        """SKIN, DONT_CARE or 0."""
        if self.has_mask:
            return read_image(self.file("masks", ".png"), cv2.IMREAD_GRAYSCALE)
        return np.full(shape[:2], 0 if self.entry.no_skin else DONT_CARE, np.uint8)


def gathered(work: Path) -> list[Picture]:
    """The teacher's pictures first, then the rest with the sources mixed."""
    entries = msgspec.json.decode((work / "pictures.json").read_bytes(), type=list[Entry])
    return [Picture(work, entry) for entry in entries]


def read_image(path: Path, flags: int) -> np.ndarray:
    image = cv2.imread(str(path), flags)
    if image is None:
        raise SystemExit(f"{path}: not a picture")
    return image


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name that becomes `path` once written, so that a stopped step leaves no half file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}-{path.name}")
    yield draft
    draft.replace(path)


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    return parser
