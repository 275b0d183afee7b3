"""Which of the painted frames in `--corrections` belong to which video."""

from dataclasses import replace
from pathlib import Path

from skinseg_cli.batch.job import Job
from skinseg_cli.batch.names import video_name
from skinseg_cli.errors import UsageError
from skinseg_cli.files import naming_errors
from skinseg_cli.media.labels import find_corrections
from skinseg_cli.media.read.images import list_pictures


def assign_corrections(top: Path, jobs: list[Job], names: list[Path]) -> tuple[list[Job], list[str]]:
    """The jobs with their corrections, and a note of any left over, as a batch may be a part of a larger one.

    A video's are in the folder that is named as its outputs are. Those of a video alone may be in `top` itself.
    """
    folders = [top / video_name(job.source, name) for job, name in zip(jobs, names, strict=True)]
    with naming_errors(top):
        if len(jobs) == 1 and find_corrections(top):
            folders = [top]
        elif loose := list_pictures(top):
            raise UsageError(f"{loose[0]}: among several videos, each one's corrections go in {top / 'NAME'}")
        found = [find_corrections(folder) if folder.is_dir() else () for folder in folders]
        painted = [path for path in sorted(top.rglob("*")) if path.is_dir() and list_pictures(path)]
    strays = [path for path in painted if {path, path.parent}.isdisjoint(folders)]  # CVAT's exports go a folder deeper
    corrected = [replace(job, options=replace(job.options, corrections=c)) for job, c in zip(jobs, found, strict=True)]
    if strays:
        note = f"passed over {len(strays)} folder(s) of corrections that match no video's name, such as {strays[0]}"
        return corrected, [note]
    return corrected, [] if any(found) else [f"{top} holds no corrections"]
