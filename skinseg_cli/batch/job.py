"""One video's work, and what came of it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from skinseg_cli.config import Config
from skinseg_cli.media.source import Source
from skinseg_cli.outputs.catalogue import Output
from skinseg_cli.records import WHOLE_MASK, MaskOptions

# Given the number of frames expected, this yields a function to call with each number done.
Progress = Callable[[int | None], AbstractContextManager[Callable[[int], object]]]


@dataclass(frozen=True, slots=True)
class Job:
    source: Source
    outputs: dict[Output, Path]
    config: Config
    options: MaskOptions = WHOLE_MASK
    force: bool = False
    resumable: bool = False  # part of a batch: its outputs are fingerprinted, and finished ones are kept

    def __str__(self) -> str:
        return self.source.name


class Status(StrEnum):
    WRITTEN = "written"
    SKIPPED = "skipped"  # an earlier run finished it
    PLANNED = "planned"  # in a dry run


@dataclass(slots=True)
class Totals:
    """Over a video's frames. Each is None where it was neither measured nor could be read back."""

    frames: int | None = None
    frames_without_skin: int | None = None
    shots: int | None = None
    confidence: float | None = None  # the mean
    lowest_confidence: float | None = None


@dataclass(slots=True)
class Outcome:
    """Of a job that did not fail."""

    status: Status
    totals: Totals = field(default_factory=Totals)
    key_count: int = 0
    first_keys: list[int] = field(default_factory=list)
    cpu_seconds: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
