"""The outputs of `segment`. Their options, names, fingerprints and resuming all follow from these entries.

An entry only names its sink, because `--help` and the planning of a batch load no kernels.
"""

from typing import NamedTuple


class Output(NamedTuple):
    name: str  # in messages and in --json
    sink: str  # "module:Class", in this package
    flags: tuple[str, ...]
    metavar: str
    help: str
    infix: str = ""  # in a folder, what follows the video's name
    suffix: str | None = None  # None for pictures, which can be written in several formats
    ignores: tuple[str, ...] = ()  # the settings, mask options and files that its fingerprint leaves out


_LIGHT = ("calibration", "confidence_model")  # which only cct_k and confidence read
_MATTE = ("soft", "feather")  # which leave the mask as it is
_DRAWING = ("regions",)  # which changes only the overlay

MASKS = Output(
    "masks",
    sink="masks:MaskSink",
    flags=("-o", "--output"),
    metavar="OUT",
    help="The masks: .mp4, .mkv, .mov or name.%04d.png.",
    ignores=(*_LIGHT, *_DRAWING),
)
METRICS = Output(
    "metrics",
    sink="metrics:MetricsSink",
    flags=("--metrics",),
    metavar="FILE.csv",
    help="A row of measurements for each frame.",
    suffix=".csv",
    ignores=(*_MATTE, *_DRAWING),
)
REGIONS = Output(
    "regions",
    sink="regions:RegionsSink",
    flags=("--regions",),
    metavar="FILE.csv",
    help="A row for each face, hand and body on each frame.",
    infix=".regions",
    suffix=".csv",
    ignores=(*_MATTE, *_LIGHT, *_DRAWING),
)
OVERLAY = Output(
    "overlay",
    sink="overlay:OverlaySink",
    flags=("--overlay",),
    metavar="FILE.mp4",
    help="The video with its skin tinted and outlined.",
    infix=".overlay",
    ignores=(*_MATTE, *_LIGHT),
)

SHOTS = Output(
    "shots",
    sink="shots:ShotTableSink",
    flags=("--shots",),
    metavar="FILE.csv",
    help="A row for each shot.",
    infix=".shots",
    suffix=".csv",
    ignores=(*_MATTE, *_DRAWING),
)
REPORT = Output(
    "report",
    sink="report:ReportSink",
    flags=("--report",),
    metavar="FILE.html",
    help="A page of every shot, the doubtful first; one for a whole batch.",
    infix=".report",
    suffix=".html",
    ignores=(*_MATTE, *_DRAWING),
)

OUTPUTS = (MASKS, METRICS, REGIONS, SHOTS, OVERLAY, REPORT)
