"""From what the user asked for to a list of jobs, with everything refused that can be before any work."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from skinseg_cli.batch.discovery import SEQUENCE_HINT, Discovery
from skinseg_cli.batch.job import Job
from skinseg_cli.batch.listing import output_files, source_files
from skinseg_cli.batch.names import input_name, name_in_folder, numbered_as_source
from skinseg_cli.batch.report import check_page, report_places
from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.files import check_outputs
from skinseg_cli.media.read.dvd.disc import is_disc
from skinseg_cli.media.read.dvd.titles import list_titles
from skinseg_cli.media.read.maker_tag import OUTPUT_SUFFIXES
from skinseg_cli.media.source import PIPE, Source, is_picture
from skinseg_cli.outputs.catalogue import MASKS, OUTPUTS, REPORT, Output


@dataclass
class Plan:
    jobs: list[Job]
    is_batch: bool = False
    failures: list[tuple[Path, SkinsegError]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    names: list[Path] = field(default_factory=list)  # of each job's video, as its outputs in a folder are named
    report: Path | None = None  # a batch's page, which is gathered once its jobs are done


def make_plan(
    inputs: list[Path],
    outputs: dict[Output, str],
    template: Job,
    *,
    mask_format: str | None,
    all_titles: bool,
    corrections: Path | None = None,
) -> Plan:
    """`outputs` are as typed, since a last slash marks a folder. `template` holds all that the jobs share."""
    if not outputs:
        raise UsageError(f"nothing to write: give one of {', '.join(output.flags[0] for output in OUTPUTS)}")
    if MASKS not in outputs and (template.options.soft or mask_format):
        raise UsageError("--soft, --feather and --format apply to the masks: give -o")
    if {"", "-"} & set(outputs.values()):
        raise UsageError("an output needs the name of a file or a folder")
    paths = {output: Path(name) for output, name in outputs.items()}
    folders = {output for output, name in outputs.items() if _is_folder(name)}
    many = len(inputs) > 1 or all_titles or (inputs[0].is_dir() and not is_disc(inputs[0]))
    if PIPE in inputs and (many or folders):
        raise UsageError("standard input has no name to give its outputs: pass it alone, with files as its outputs")
    is_batch, report = many or (bool(folders) and set(outputs) - folders <= {REPORT}), None
    if is_batch and REPORT in paths:
        report, paths[REPORT] = report_places(paths[REPORT], is_folder=REPORT in folders)
        folders.add(REPORT)
    for output, path in paths.items():
        if many or output in folders:
            _check_folder(inputs[0], output, path, named_as_folder=output in folders)
    if is_batch:
        plan = _batch(inputs, paths, replace(template, resumable=True), mask_format)
    else:
        plan = Plan([_single(inputs[0], paths, folders, template, mask_format)], names=[input_name(inputs[0])])
    _check_shared(plan.jobs)
    if corrections:
        from skinseg_cli.batch.corrections import assign_corrections  # it loads Numba, which planning does without

        plan.jobs, notes = assign_corrections(corrections, plan.jobs, plan.names)
        plan.notes += notes
    read = [*template.config.named_files().values(), *(file for job in plan.jobs for file in _inputs(job))]
    written = (file for job in plan.jobs for path in job.outputs.values() for file in output_files(path))
    check_outputs(written, force=template.force or plan.is_batch, inputs=read)
    if report:
        check_page(report, force=template.force, inputs=read)
        plan.report = report
    return plan


def _inputs(job: Job) -> list[Path]:
    return [*source_files(job.source), *(path for _, path in job.options.corrections)]


def _suffixes(output: Output) -> tuple[str, ...]:
    return (output.suffix,) if output.suffix else OUTPUT_SUFFIXES


def _is_folder(name: str) -> bool:
    return name.endswith(("/", os.sep)) or Path(name).is_dir() or not Path(name).suffix


def _check_folder(first_input: Path, output: Output, path: Path, *, named_as_folder: bool) -> None:
    if not named_as_folder and path.suffix.lower() in _suffixes(output):
        pictures = any(map(is_picture, [first_input, *first_input.glob("*")]))
        hint = f"; {SEQUENCE_HINT}" if pictures else ""
        raise UsageError(f"{path}: a batch needs a folder for its {output.name}, not a file{hint}")
    if path.exists() and not path.is_dir():
        raise UsageError(f"{path}: exists, and is not a folder")


def _single(
    video: Path, paths: dict[Output, Path], folders: set[Output], template: Job, mask_format: str | None
) -> Job:
    """Beside an output that is a file, one that is a folder gets the name that a batch would give it."""
    source, outputs = replace(template.source, path=video), {}
    for output, path in paths.items():
        if output in folders:
            outputs[output] = path / name_in_folder(source, input_name(video), output, mask_format)
        elif path.suffix.lower() not in _suffixes(output):
            endings = " or ".join(_suffixes(output))
            raise UsageError(
                f"{path}: the name for the {output.name} must end in {endings}, or in a slash for a folder"
            )
        elif output == MASKS and mask_format and path.suffix.lower() != f".{mask_format}":
            raise UsageError(f"{path}: does not agree with --format {mask_format}, which is for batches")
        else:
            outputs[output] = numbered_as_source(source, path)
    return replace(template, source=source, outputs=outputs)


def _batch(inputs: list[Path], folders: dict[Output, Path], template: Job, mask_format: str | None) -> Plan:
    discovery = Discovery()
    for path in dict.fromkeys(inputs):
        discovery.add(path)
    plan = Plan([], True, discovery.failures)
    for path, name in discovery.found:
        try:
            sources = _sources(replace(template.source, path=path))
        except SkinsegError as error:
            plan.failures.append((path, error))
            continue
        for source in sources:
            outputs = {
                output: top / name_in_folder(source, name, output, mask_format) for output, top in folders.items()
            }
            plan.jobs.append(replace(template, source=source, outputs=outputs))
            plan.names.append(name)
    plan.notes = discovery.notes(path for job in plan.jobs for path in job.outputs.values())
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
    owners: dict[str, tuple[Job, Output]] = {}
    for job in jobs:
        for output, path in job.outputs.items():
            other, other_output = owners.setdefault(os.path.normcase(os.path.realpath(path)), (job, output))
            if other is not job:
                raise UsageError(f"{other} and {job} would both be written to {path}")
            if other_output != output:
                raise UsageError(f"{path}: the {other_output.name} and the {output.name} need a file each")
