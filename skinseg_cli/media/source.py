"""What to read: a path, and which part of it. Light enough for the command line to import."""

import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from skinseg_cli.errors import UsageError
from skinseg_cli.media.colour.codes import TRANSFERS

PIPE = Path("-")
SCAN_SUFFIXES = frozenset({".dpx", ".exr"})
PICTURE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jfif", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".ppm", ".tga", ".tif", ".tiff", ".webp"}
    | SCAN_SUFFIXES
)
TRANSFER_HINT = f"say what it holds with --transfer {'|'.join(TRANSFERS)}"
MAX_RATE = 100_000

# An int is a frame's number. A Fraction is seconds from the start of the file, as a player's clock shows them.
Position = int | Fraction

_TIME = re.compile(r"(?:(?:(\d{1,4}):)?(\d{1,6}):(?=[0-5]?\d(?!\d)))?(\d{1,9}\.?\d{0,18}|\.\d{1,18})s?")
_RATE = re.compile(r"\d{1,9}/0*[1-9]\d{0,8}|\d{1,9}\.?\d{0,18}|\.\d{1,18}")


@dataclass(frozen=True, slots=True)
class Source:
    """A video file, a disc, a still, an image sequence such as `plate.%04d.png`, or `-` for standard input."""

    path: Path
    title: int | None = None  # of a disc; the longest by default
    fps: Fraction | float | None = None  # for pictures and streams that carry no timestamps
    start: Position | None = None  # the first frame to read
    end: Position | None = None  # the first frame to leave out
    partial: bool = False  # read what there is of a truncated file
    transfer: str | None = None  # one of `TRANSFERS`, in place of what the file says

    def __post_init__(self) -> None:
        if self.fps is not None and not 1 / MAX_RATE <= self.fps <= MAX_RATE:
            raise UsageError(f"--fps is {self.fps}; expected a rate above 0, up to {MAX_RATE}")
        if self.transfer is not None and self.transfer not in TRANSFERS:
            raise UsageError(f"--transfer is {self.transfer!r}; expected one of {', '.join(TRANSFERS)}")
        if any(position is not None and position < 0 for position in (self.start, self.end)):
            raise UsageError("--start and --end cannot be negative")
        same_unit = isinstance(self.start, int) == isinstance(self.end, int)
        if self.end is not None and self.end <= (self.start if same_unit and self.start else 0):
            raise UsageError("--end must come after --start; it names the first frame to leave out")

    @property
    def name(self) -> str:
        """How messages name it."""
        if self.path == PIPE:
            return "standard input"
        return str(self.path) if self.title is None else f"{self.path} (title {self.title})"

    @property
    def rate(self) -> Fraction | None:
        """`fps` as an exact ratio: 29.97 and its kin stand for the NTSC rates that they round."""
        if self.fps is None:
            return None
        whole = round(self.fps * 1.001)
        if whole and whole % 6 == 0 and abs(self.fps - whole / 1.001) < 0.005:
            return Fraction(whole * 1000, 1001)
        return Fraction(self.fps).limit_denominator(MAX_RATE if self.fps < 1 else 1001)


def parse_position(text: str) -> Position:
    """`120` is a frame; `4.5`, `90s`, `1:30` and `01:02:03.5` are times."""
    text = text.strip()
    if re.fullmatch(r"\d{1,18}", text):
        return int(text)
    if not (time := _TIME.fullmatch(text)):
        raise UsageError(f"'{text}' is neither a frame number nor a time such as 4.5s, 1:30 or 01:02:03.5")
    hours, minutes, seconds = time.groups("0")
    return int(hours) * 3600 + int(minutes) * 60 + Fraction(seconds)


def parse_rate(text: str) -> Fraction:
    """`25`, `29.97` or `30000/1001`."""
    if not _RATE.fullmatch(text.strip()):
        raise UsageError(f"'{text}' is not a frame rate such as 25, 29.97 or 30000/1001")
    return Fraction(text)


def is_scan(path: Path) -> bool:
    """Whether the name is that of a DPX or EXR picture, or of a sequence of them."""
    return path.suffix.lower() in SCAN_SUFFIXES


def is_picture(path: Path) -> bool:
    """Whether the name is that of a still or of an image sequence."""
    return path.suffix.lower() in PICTURE_SUFFIXES
