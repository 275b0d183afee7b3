"""Score the cut finder beside PySceneDetect's detectors, and rewrite the table of docs/shots.md.

    python -m scripts.shots.results DATA/test FILMS SCENEDETECT

`scripts.shots.footage` makes FILMS. SCENEDETECT is that program's command, in an environment of its own, as it
installs another OpenCV.
"""

import argparse
import csv
import json
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.pages import DOCS, replace_table
from skinseg_cli.config import Config
from skinseg_cli.guide.cuts import CutFinder
from skinseg_cli.guide.jumps import JumpFinder
from skinseg_cli.guide.sketch import Sketch
from skinseg_cli.media.read.reader import open_video
from skinseg_cli.media.source import Source

DETECTORS = ("adaptive", "content", "hash", "hist")
SLACK, GRADUAL_SLACK = 1, 3  # frames

Transition = tuple[int, int]  # its first and last frame


def our_cuts(video: Path) -> Iterator[tuple[str, list[int]]]:
    with open_video(Source(video)) as frames:
        sketches = [Sketch(frame.picture) for frame in frames]
    answers = {}
    for name, lookahead in (("skinseg", Config().lookahead), ("skinseg, `lookahead: 0`", 0)):
        finder = CutFinder(lookahead)
        answers[name] = [cut for sketch in sketches for cut in finder.push(sketch)] + finder.flush()
    answers["skinseg's jumps"] = list(map(JumpFinder().is_jump, sketches))
    for name, cuts in answers.items():
        yield name, [number for number, cut in enumerate(cuts) if cut and number]


def their_cuts(video: Path, command: Path) -> Iterator[tuple[str, list[int]]]:
    for detector in DETECTORS:
        with TemporaryDirectory() as folder:
            listing = ["list-scenes", "--skip-cuts", "--filename", "scenes.csv"]
            subprocess.run([command, "-q", "-i", video, "-o", folder, f"detect-{detector}", *listing], check=True)
            with Path(folder, "scenes.csv").open(newline="") as file:
                starts = [int(row["Start Frame"]) - 1 for row in csv.DictReader(file)]
        yield f"PySceneDetect `{detector}`", starts[1:]


def count(cuts: list[int], transitions: list[Transition]) -> Counter[str]:
    """A transition is found by one cut; a second in it is false."""
    left = list(cuts)
    for first, last in transitions:
        slack = SLACK if first == last else GRADUAL_SLACK
        if near := [cut for cut in left if first - slack <= cut <= last + slack]:
            left.remove(near[0])
    found = len(cuts) - len(left)
    return Counter(found=found, false=len(left), missed=len(transitions) - found)


def f1(counts: Counter[str]) -> str:
    return f"{2 * counts['found'] / (counts['found'] + counts.total()):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("test", "films", "scenedetect"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()

    real, made = (json.loads((folder / "cuts.json").read_bytes()) for folder in (arguments.test, arguments.films))
    videos = [
        ("real", next(arguments.test.glob(f"**/{name}.*")), [(cut, cut) for cut in cuts]) for name, cuts in real.items()
    ]
    videos += [(kind, arguments.films / f"{kind}.mp4", transitions) for kind, transitions in made.items()]
    counts: dict[str, dict[str, Counter[str]]] = {}
    for kind, video, transitions in videos:
        for name, cuts in (*our_cuts(video), *their_cuts(video, arguments.scenedetect)):
            counts.setdefault(name, {}).setdefault(kind, Counter()).update(count(cuts, transitions))
    rows = [
        [name, "{found}, {false}".format_map(kinds["real"]), *map(f1, kinds.values())] for name, kinds in counts.items()
    ]
    replace_table(DOCS / "shots.md", "cuts", ["", "Real: found, false", "Real", *map(str.capitalize, made)], rows)


if __name__ == "__main__":
    main()
