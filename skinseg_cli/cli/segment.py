"""`skinseg segment`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skinseg_cli import signals
from skinseg_cli.cli.options import PATH, Command, config_options, progress_bar, quiet_option, worker_options
from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.media.colour.codes import TRANSFERS
from skinseg_cli.outputs.catalogue import OUTPUTS

if TYPE_CHECKING:
    from skinseg_cli.batch.plan import Plan
    from skinseg_cli.config import Config


def _title(context: click.Context, option: click.Parameter, text: str | None) -> int | str | None:
    if text is None:
        return None
    if text.lower() == "all":
        return "all"
    if not (text.isdecimal() and len(text) <= 2 and int(text)):
        raise click.BadParameter("expected a number from 1 to 99, or all")
    return int(text)


def _output_name(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    """Left without a name, an option would take the next option for one."""
    if any(name in other.opts for other in context.command.params if isinstance(other, click.Option)):
        raise click.BadParameter(f"expected the name of a file or, in a batch, a folder, before {name}")
    return name


def _output_options(command: Command) -> Command:
    for output in reversed(OUTPUTS):
        click.option(*output.flags, output.name, metavar=output.metavar, callback=_output_name, help=output.help)(
            command
        )
    return command


@click.command(short_help="Write skin masks, metrics and overlays for videos.")
@click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="IN...")
@_output_options
@click.option("--soft", is_flag=True, help="Write a matte with soft edges, in place of the mask.")
@click.option("--grow", type=int, default=0, metavar="PIXELS", help="Move the edge outwards; if negative, inwards.")
@click.option("--feather", type=int, default=0, metavar="PIXELS", help="Fade the edge to either side. Implies --soft.")
@click.option(
    "--corrections", type=PATH, metavar="DIR", help="Painted frames, such as 42.png, that overrule the method."
)
@click.option("--force", is_flag=True, help="Replace existing outputs; in a batch, only those that do not match.")
@config_options
@click.option(
    "--calibration", type=PATH, metavar="FILE.yaml", help="A person's skin, from calibrate, for cct_k and confidence."
)
@click.option("--roi", metavar="X,Y,W,H", help="Confine masks and metrics to a rectangle, in pixels.")
@click.option("--only", metavar="KIND|N,...", help="Confine them to regions: face, hand, body, or by number.")
@click.option("--start", metavar="POSITION", help="The first frame: a number from 0, or a time such as 4.5s or 1:30.")
@click.option("--end", metavar="POSITION", help="The first frame to leave out.")
@click.option("--fps", metavar="RATE", help="The rate of an image sequence or a raw stream.  [default: 25]")
@click.option("--title", metavar="N|all", callback=_title, help="Of a DVD.  [default: the longest; all in a batch]")
@click.option("--partial", "allow_truncated", is_flag=True, help="Take what can be read of a truncated file.")
@click.option(
    "--transfer", type=click.Choice(list(TRANSFERS)), help="How the input stores light.  [default: as its file says]"
)
@click.option(
    "--format", "mask_format", type=click.Choice(["mp4", "mkv", "mov", "png"]), help="A batch's masks.  [default: mp4]"
)
@worker_options
@click.option("--dry-run", is_flag=True, help="List the work, and write nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print a summary of each video.")
@click.option("-v", "--verbose", is_flag=True, help="Report each stage's CPU time, and the key frames.")
@quiet_option
def segment(inputs: tuple[Path, ...], config: Config, **options: Any) -> None:
    """Write white-on-black skin masks, one for each frame.

    IN is a video, a DVD (VIDEO_TS or ISO), a picture, an image sequence such as plate.%04d.png, or - for a pipe.

    Folders, several inputs or a folder as the output make a batch. Then each output but --report names a folder,
    and a second run does only what is left.
    """
    from skinseg_cli.batch.report import gather_report
    from skinseg_cli.batch.resume import complete
    from skinseg_cli.batch.workers import run_jobs
    from skinseg_cli.cli.summary import Summary

    plan = _plan(inputs, config, options)
    quiet, dry_run = options["quiet"], options["dry_run"]
    summary = Summary(plan, quiet=quiet, verbose=options["verbose"], as_json=options["as_json"], dry_run=dry_run)
    scheduler = None if dry_run else options["scheduler"]
    alone = len(plan.jobs) == 1 and not scheduler
    progress = partial(progress_bar, unit="frame", quiet=quiet) if alone else None
    work = partial(complete, dry_run=dry_run, count=options["as_json"], progress=progress)
    outcomes = run_jobs(work, plan.jobs, workers=options["jobs"], scheduler=scheduler)
    with closing(outcomes), progress_bar(len(plan.jobs), "video", quiet=quiet or alone) as advance:
        for done, (job, outcome) in enumerate(outcomes, 1):
            if done == len(plan.jobs):
                signals.defer()  # nothing is left to interrupt
            summary.add(job, outcome)
            advance(1)
    try:
        if plan.report and not dry_run:
            gather_report(plan.report, summary.outcomes, plan.failures, force=options["force"])
    except SkinsegError as error:
        summary.finish(error)
    summary.finish()


def _plan(inputs: tuple[Path, ...], config: Config, options: dict[str, Any]) -> Plan:
    from skinseg_cli.batch.job import Job
    from skinseg_cli.batch.plan import make_plan
    from skinseg_cli.engine.settings import check_kinds
    from skinseg_cli.media.source import PIPE, Source, parse_position, parse_rate
    from skinseg_cli.records import MaskOptions, Only, Roi

    def parsed(name: str, parse: Callable[[str], Any]) -> Any:
        try:
            return None if options[name] is None else parse(options[name])
        except UsageError as error:
            raise UsageError(f"--{name}: {error}") from error

    if options["scheduler"] and PIPE in inputs:
        raise UsageError("--scheduler: a cluster cannot read this machine's standard input")
    all_titles = options["title"] == "all"
    source = Source(
        inputs[0],
        title=None if all_titles else options["title"],
        fps=parsed("fps", parse_rate),
        start=parsed("start", parse_position),
        end=parsed("end", parse_position),
        partial=options["allow_truncated"],
        transfer=options["transfer"],
    )
    mask_options = MaskOptions(
        soft=options["soft"] or options["feather"] > 0,
        roi=parsed("roi", Roi.parse),
        grow=options["grow"],
        feather=options["feather"],
        only=parsed("only", Only.parse),
        regions=options["regions"] is not None,
    )
    if mask_options.regions or mask_options.only:
        check_kinds(config, "--regions" if mask_options.regions else "--only")
    template = Job(source, {}, config, mask_options, force=options["force"])
    outputs = {output: options[output.name] for output in OUTPUTS if options[output.name] is not None}
    return make_plan(
        list(inputs),
        outputs,
        template,
        mask_format=options["mask_format"],
        all_titles=all_titles,
        corrections=options["corrections"],
    )
