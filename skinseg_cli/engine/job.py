"""One video's work, and what came of it."""

import os
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from skinseg_cli.config import Config
from skinseg_cli.engine.region import Region
from skinseg_cli.files import blaming
from skinseg_cli.video.sequence import is_pattern, is_sequence, sequence_files
from skinseg_cli.video.source import PIPE, Source

MAKER = "skinseg"  # how the tag in every one of our outputs begins


class Kind(StrEnum):
    MASKS = "masks"
    METRICS = "metrics"
    OVERLAY = "overlay"


@dataclass(frozen=True, slots=True)
class Job:
    source: Source
    outputs: dict[Kind, Path]
    config: Config
    soft: bool = False
    roi: Region | None = None
    force: bool = False
    resumable: bool = False  # part of a batch: its outputs are fingerprinted, and finished ones are kept

    def __str__(self) -> str:
        return self.source.name


class Status(StrEnum):
    WRITTEN = "written"
    SKIPPED = "skipped"  # an earlier run finished it
    PLANNED = "planned"  # in a dry run


@dataclass(slots=True)
class Report:
    status: Status
    frames: int | None = None
    frames_without_skin: int | None = None
    key_count: int = 0
    first_keys: list[int] = field(default_factory=list)
    cpu_seconds: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def source_files(source: Source) -> list[Path]:
    """Every file that the source's frames come from."""
    path = source.path
    if path == PIPE:
        return [Path("/dev/stdin")]  # which may be a file, redirected
    with blaming(path):
        if is_sequence(path):
            return output_files(path) or [path]
        if not path.is_dir():
            return [path]
        folder = next((child for child in path.iterdir() if child.name.upper() == "VIDEO_TS"), path)
        parts = (file for file in folder.iterdir() if file.suffix.upper() in {".IFO", ".VOB"})
        return sorted((file for file in parts if not file.name.startswith(".")), key=lambda file: file.name.upper())


def output_files(path: Path) -> list[Path]:
    """The files that exist under an output's name: many, for an image sequence."""
    if is_pattern(path):
        return [file for _, file in sequence_files(path)]
    return [path] if os.path.lexists(path) else []
