"""The files behind a name: a disc or an image sequence has many."""

import os
from pathlib import Path

from skinseg_cli.files import naming_errors
from skinseg_cli.media.read.dvd.disc import disc_files
from skinseg_cli.media.sequence import input_files, is_pattern, is_sequence, sequence_files
from skinseg_cli.media.source import PIPE, Source


def source_files(source: Source) -> list[Path]:
    """Every file that the source's frames come from."""
    path = source.path
    if path == PIPE:
        return [Path("/dev/stdin")]  # which may be a file, redirected
    with naming_errors(path):
        if is_sequence(path):
            return [file for _, file in input_files(path)] or [path]
        return [file.path for _, file in sorted(disc_files(path).items())] if path.is_dir() else [path]


def output_files(path: Path) -> list[Path]:
    """The files that exist under an output's name: many, for an image sequence."""
    if is_pattern(path):
        return [file for _, file in sequence_files(path)]
    return [path] if os.path.lexists(path) else []
