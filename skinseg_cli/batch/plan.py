"""From what the user asked for to a list of jobs, with everything refused that can be before any work."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from skinseg_cli.batch.discovery import SEQUENCE_HINT, Discovery
from skinseg_cli.batch.job import Job, Kind
from skinseg_cli.batch.listing import output_files, source_files
from skinseg_cli.batch.names import input_name, name_in_folder, numbered_as_source
from skinseg_cli.engine.settings import named_files
from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.files import check_outputs
from skinseg_cli.media.read.dvd import is_disc, list_titles
from skinseg_cli.media.read.maker_tag import OUTPUT_SUFFIXES
from skinseg_cli.media.source import PIPE, Source, is_picture

_SUFFIXES = {Kind.MASKS: OUTPUT_SUFFIXES, Kind.OVERLAY: OUTPUT_SUFFIXES, Kind.METRICS: (".csv",)}


@dataclass
class Plan:
    jobs: list[Job]
    is_batch: bool = False
    failures: list[tuple[Path, SkinsegError]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def make_plan(
    inputs: list[Path], outputs: dict[Kind, str], template: Job, *, mask_format: str | None, all_titles: bool
) -> Plan:
    """`outputs` are as typed, since a last slash marks a folder. `template` holds all that the jobs share."""
    if not outputs:
        raise UsageError("nothing to write: give -o, --metrics or --overlay")
    if Kind.MASKS not in outputs and (template.soft or mask_format):
        raise UsageError("--soft and --format apply to the masks: give -o")
    if {"", "-"} & set(outputs.values()):
        raise UsageError("an output needs the name of a file or a folder")
    paths = {kind: Path(name) for kind, name in outputs.items()}
    folders = {kind for kind, name in outputs.items() if _is_folder(name)}
    many = len(inputs) > 1 or all_titles or (inputs[0].is_dir() and not is_disc(inputs[0]))
    if PIPE in inputs and (many or folders):
        raise UsageError("standard input has no name to give its outputs: pass it alone, with files as its outputs")
    for kind, path in paths.items():
        if many or kind in folders:
            _check_folder(inputs[0], kind, path, named_as_folder=kind in folders)
    if many or len(folders) == len(outputs):
        plan = _batch(inputs, paths, replace(template, resumable=True), mask_format)
    else:
        plan = Plan([_single(inputs[0], paths, folders, template, mask_format)])
    _check_shared(plan.jobs)
    check_outputs(
        (file for job in plan.jobs for path in job.outputs.values() for file in output_files(path)),
        force=template.force or plan.is_batch,
        inputs=[*named_files(template.config).values(), *(f for job in plan.jobs for f in source_files(job.source))],
    )
    return plan


def _is_folder(name: str) -> bool:
    return name.endswith(("/", os.sep)) or Path(name).is_dir() or not Path(name).suffix


def _check_folder(first_input: Path, kind: Kind, path: Path, *, named_as_folder: bool) -> None:
    if not named_as_folder and path.suffix.lower() in _SUFFIXES[kind]:
        pictures = any(map(is_picture, [first_input, *first_input.glob("*")]))
        hint = f"; {SEQUENCE_HINT}" if pictures else ""
        raise UsageError(f"{path}: a batch needs a folder for its {kind}, not a file{hint}")
    if path.exists() and not path.is_dir():
        raise UsageError(f"{path}: exists, and is not a folder")


def _single(path: Path, paths: dict[Kind, Path], folders: set[Kind], template: Job, mask_format: str | None) -> Job:
    """Beside an output that is a file, one that is a folder gets the name that a batch would give it."""
    source, outputs = replace(template.source, path=path), {}
    for kind, output in paths.items():
        if kind in folders:
            outputs[kind] = output / name_in_folder(source, input_name(path), kind, mask_format)
        elif output.suffix.lower() not in _SUFFIXES[kind]:
            endings = " or ".join(_SUFFIXES[kind])
            raise UsageError(f"{output}: the name for the {kind} must end in {endings}, or in a slash for a folder")
        elif kind is Kind.MASKS and mask_format and output.suffix.lower() != f".{mask_format}":
            raise UsageError(f"{output}: does not agree with --format {mask_format}, which is for batches")
        else:
            outputs[kind] = numbered_as_source(source, output)
    return replace(template, source=source, outputs=outputs)


def _batch(inputs: list[Path], folders: dict[Kind, Path], template: Job, mask_format: str | None) -> Plan:
    discovery = Discovery()
    for path in dict.fromkeys(inputs):
        discovery.add(path)
    plan = Plan([], True, discovery.failures, discovery.notes())
    for path, name in discovery.found:
        try:
            sources = _sources(replace(template.source, path=path))
        except SkinsegError as error:
            plan.failures.append((path, error))
            continue
        for source in sources:
            outputs = {kind: top / name_in_folder(source, name, kind, mask_format) for kind, top in folders.items()}
            plan.jobs.append(replace(template, source=source, outputs=outputs))
    if not plan.jobs and not plan.failures:
        raise SkinsegError("; ".join([f"{', '.join(map(str, inputs))}: no videos found", *plan.notes]))
    return plan


def _sources(source: Source) -> list[Source]:
    if not is_disc(source.path):
        return [replace(source, title=None)]
    if source.title is not None:
        return [source]
    return [replace(source, title=title.number) for title in list_titles(source.path)]


def _check_shared(jobs: list[Job]) -> None:
    owners: dict[str, tuple[Job, Kind]] = {}
    for job in jobs:
        for kind, path in job.outputs.items():
            other, other_kind = owners.setdefault(os.path.normcase(os.path.realpath(path)), (job, kind))
            if other is not job:
                raise UsageError(f"{other} and {job} would both be written to {path}")
            if other_kind is not kind:
                raise UsageError(f"{path}: the {other_kind} and the {kind} need a file each")
