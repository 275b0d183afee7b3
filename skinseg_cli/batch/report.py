"""A batch's report. Each video's own page is an output like any other; the batch's page is gathered from those."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from skinseg_cli.batch.job import Job, Outcome
from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.files import check_outputs, naming_errors
from skinseg_cli.outputs.catalogue import REPORT
from skinseg_cli.outputs.report_page import Contents, Failure, is_batch_page, read_thumbnails, read_video, write_page
from skinseg_cli.staging import staged


def report_places(given: Path, *, is_folder: bool) -> tuple[Path, Path]:
    """The batch's page, and the folder for its videos' pages."""
    if is_folder:
        return given / "report.html", given
    if given.suffix.lower() != REPORT.suffix:
        raise UsageError(f"{given}: the name for the report must end in {REPORT.suffix}, or in a slash for a folder")
    return given, given.with_name(f"{given.stem}_files")


def check_page(page: Path, *, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Each run of a batch writes its page anew, so only another kind of file needs `force`."""
    with naming_errors(page):
        check_outputs([page], force=force or (page.is_file() and is_batch_page(page)), inputs=inputs)


def gather_report(
    page: Path,
    outcomes: list[tuple[Job, Outcome | SkinsegError]],
    unplanned: list[tuple[Path, SkinsegError]],
    *,
    force: bool,
) -> None:
    """`unplanned` are the inputs that failed before they became jobs."""
    ends = [(str(path), error) for path, error in unplanned] + [(str(job), end) for job, end in outcomes]
    failures = [_failure(name, end) for name, end in ends if isinstance(end, SkinsegError)]
    pages = {job.outputs[REPORT]: str(job) for job, end in outcomes if isinstance(end, Outcome)}
    videos = [replace(read_video(path), name=name) for path, name in pages.items()]  # a source may have moved since
    with staged(page) as draft:
        write_page(draft, Contents(videos, failures), map(read_thumbnails, pages), of_batch=True)
        check_page(page, force=force)  # again, as something may have appeared since the run began


def _failure(name: str, error: SkinsegError) -> Failure:
    """The cause does not repeat the name, which a cluster's worker gives in full."""
    return Failure(name, str(error).removeprefix(f"{name}: ").removeprefix(f"{Path(name).absolute()}: "))
