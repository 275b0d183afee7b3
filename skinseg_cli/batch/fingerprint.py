"""The tag by which a batch knows its finished outputs: a digest of what decides each of them, and of nothing else.

Files count by their bytes, never by their paths or dates, so sources, models and outputs can all be moved or copied.
"""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from skinseg_cli.batch.job import Job
from skinseg_cli.batch.listing import source_files
from skinseg_cli.colour.prior import BUNDLED, load_prior
from skinseg_cli.config import Config
from skinseg_cli.files import naming_errors
from skinseg_cli.measures.confidence import MODELS_FILE
from skinseg_cli.media.sequence import input_files, is_sequence
from skinseg_cli.media.source import Source
from skinseg_cli.outputs.catalogue import Output
from skinseg_cli.records import WHOLE_MASK

# Raise this in any release whose code, defaults or presets give other outputs for the same input.
ALGORITHM_VERSION = 2
PLAIN_TAG = "skinseg"  # of an output that is not part of a batch
ANY_TAG = re.compile(rf"{PLAIN_TAG}( \d+ [0-9a-f]{{32}}(\+[0-9a-f]{{32}})?)?")
_EXTERNAL_DATA = re.compile(rb"\n\x08location\x12([\x01-\x7f])")  # a tensor's entry, up to its file name's length


def fingerprints(job: Job) -> dict[Output, str]:
    """A tag for each of the job's outputs. The digest of any corrections stands apart, after a plus sign."""
    source = _source(job.source)
    settings = _settings(job.config) | _changed(asdict(job.options), asdict(WHOLE_MASK))
    corrections = "+" + _json_digest(settings.pop("corrections")) if job.options.corrections else ""
    tags = {}
    for output in job.outputs:
        own = {key: value for key, value in settings.items() if key not in output.ignores}
        tags[output] = f"{PLAIN_TAG} {ALGORITHM_VERSION} {_json_digest([output.name, source, own])}{corrections}"
    return tags


def supersedes(tag: str, earlier: str) -> bool:
    """Whether `tag` has corrections, and nothing else sets it apart. To lose them all is likelier a slip."""
    rest, _, corrections = tag.partition("+")
    return bool(corrections) and rest == earlier.partition("+")[0]


def _json_digest(content: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(content, enc_hook=file_digest, order="deterministic")).hexdigest()[:32]


def _source(source: Source) -> list[Any]:
    numbers = [number for number, _ in input_files(source.path)] if is_sequence(source.path) else None
    span = [repr(value) for value in (source.title, source.rate, source.start or None, source.end, source.partial)]
    span += [source.transfer] if source.transfer else []
    return [_digest(source_files(source)), numbers, span]


def _settings(config: Config) -> dict[str, Any]:
    """The method, the files that it reads, and its other settings where they are not the defaults."""
    used = config.used_settings()
    settings = _changed(used, Config(method=config.method).used_settings()) | {"method": config.method}
    if settings.get("K") == load_prior(config.prior).K:
        del settings["K"]
    files = {"prior": [BUNDLED], "confidence_model": [MODELS_FILE]}
    files |= {key: [path] for key, path in config.named_files().items() if key in used}
    if "network" in used:
        files["network"] = _network_files(config.network_file)
    return settings | files


def _network_files(path: Path) -> list[Path]:
    """An ONNX file may keep its weights in others, as PyTorch's exporter does by default."""
    with naming_errors(path):
        return [path, *(path.parent / name for name in _external_names(path, _version(path)))]


@lru_cache(maxsize=4)
def _external_names(path: Path, version: tuple[int, ...]) -> list[str]:
    model = path.read_bytes()
    names = {model[entry.end() : entry.end() + entry[1][0]] for entry in _EXTERNAL_DATA.finditer(model)}
    return [os.fsdecode(name) for name in sorted(names)]


def _changed(values: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Leaving out the defaults lets a release add a setting without disowning every finished output."""
    return {key: value for key, value in values.items() if key not in defaults or value != defaults[key]}


def _digest(paths: Iterable[Path]) -> str:
    return hashlib.sha256("".join(map(file_digest, paths)).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """Of every byte: a sample would take a disc for its second rip with one sector mended."""
    with naming_errors(path):
        return _read_digest(path, _version(path))


def _version(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=256)  # a disc is read once for all its titles, and a model once for all the videos
def _read_digest(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
