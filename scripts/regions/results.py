"""Measure the regions beside MediaPipe, and rewrite the tables of docs/regions.md.

    python -m scripts.regions.results DATA/test WORK PYTHON [signs] [numbers] [pulse] [speed]

PYTHON is one that has MediaPipe 0.10.14. WORK keeps its answers and the made clips for the next run. Run nothing else
during `speed`.
"""

import argparse
import csv
import json
import math
import subprocess
from collections import Counter, defaultdict
from itertools import permutations
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import imageio_ffmpeg

import skinseg_cli
from scripts.benchmarks.commands import segment
from scripts.benchmarks.footage import FFMPEG, Footage
from scripts.benchmarks.timing import Command, Timer
from scripts.pages import DOCS, replace_table
from scripts.regions import pulse
from skinseg_cli import Region

PAGE, PEER = DOCS / "regions.md", Path(__file__).with_name("peer.py").resolve()
SETTINGS: dict[str, dict[str, Any]] = {
    "`--quality fast`": {"quality": "fast"},
    "The default": {},
    "`--quality best`": {"quality": "best"},
    "A `Segmenter` or a pipe": {"lookahead": 0},
}
MIN_STAY = 24  # frames
Trace = dict[int, tuple[float, ...]]  # mean colours by frame


class Point(NamedTuple):
    x: float
    y: float
    size: float

    def is_near(self, x: float, y: float) -> bool:
        return math.hypot(x - self.x, y - self.y) <= self.size / 2


class Bench(NamedTuple):
    test: Path
    work: Path
    python: Path
    network: Path | None

    def results(self, clip: Path, **settings: Any) -> Any:
        return skinseg_cli.segment(clip, light=False, network=self.network, **settings)

    def peer(self, task: str, clip: Path) -> list[list]:
        saved = self.work / f"{task}-{clip.stem}.json"
        if not saved.exists():
            saved.write_bytes(subprocess.run([self.python, PEER, task, clip], capture_output=True, check=True).stdout)
        return json.loads(saved.read_bytes())


def read_points(clip: Path) -> dict[int, dict[str, list[Point]]]:
    """By frame and by kind."""
    points: dict[int, dict[str, list[Point]]] = defaultdict(lambda: {"face": [], "hand": []})
    with (clip.parents[1] / "points" / f"{clip.stem}.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            point = Point(*(float(row[key]) for key in Point._fields))
            points[int(row["frame"])][row["part"].rpartition("_")[2]].append(point)
    return points


def all_found(points: list[Point], regions: list[Region]) -> bool:
    """Each point has a region of its own."""
    choices = permutations(regions, len(points))
    return any(all(p.is_near(r.x, r.y) for p, r in zip(points, choice, strict=True)) for choice in choices)


def miscounts(frames: list[dict[str, list]]) -> list[str]:
    """The shares of the frames with no face, under two hands and over two, from what was found of each kind."""
    counts = [(not found["face"], len(found["hand"]) < 2, len(found["hand"]) > 2) for found in frames]
    return [f"{fmean(column):.0%}" for column in zip(*counts, strict=True)]


def signs(bench: Bench) -> None:
    rows = []
    for name, settings in SETTINGS.items():
        theirs, ours = [], []
        for clip in sorted(bench.test.glob("signs/clips/*")):
            points = read_points(clip)
            for result in bench.results(clip, **settings):
                regions = result.regions
                theirs.append(points[result.frame])
                ours.append({kind: [region for region in regions if region.kind == kind] for kind in theirs[-1]})
        agreed = [
            all(all_found(labels[kind], found[kind]) for kind in labels)
            for labels, found in zip(theirs, ours, strict=True)
            if labels["face"] and len(labels["hand"]) == 2
        ]
        rows.append([name, f"{fmean(agreed):.0%}", *miscounts(ours)])
    rows.append(["MediaPipe Holistic", "", *miscounts(theirs)])
    header = [f"All three agree, of {len(agreed)} frames", f"No face, of {len(ours)}", "Under two hands", "Over two"]
    replace_table(PAGE, "signs", ["", *header], rows)


def stays(boxes: list[list], cuts: set[int]) -> list[dict[int, Point]]:
    """Each unbroken series of detections of one face, by frame."""
    found: list[dict[int, Point]] = []
    for frame, faces in enumerate(boxes):
        for x, y, width, height in faces:
            face = Point(x + width / 2, y + height / 2, width)
            earlier = (s for s in found if frame - 1 in s and frame not in s and s[frame - 1].is_near(face.x, face.y))
            if frame in cuts or (stay := next(earlier, None)) is None:
                found.append(stay := {})
            stay[frame] = face
    return [stay for stay in found if len(stay) >= MIN_STAY]


def numbers_along(stay: dict[int, Point], faces: list[list[Region]]) -> list[int]:
    """The number of the largest face region at the detection, on each frame that has one."""
    near = ([face for face in faces[frame] if point.is_near(face.x, face.y)] for frame, point in stay.items())
    return [max(regions, key=lambda region: region.area).region for regions in near if regions]


def numbers(bench: Bench) -> None:
    rows = []
    for folder in ("real", "wild"):
        count: Counter[str] = Counter()
        for clip in sorted(bench.test.glob(f"{folder}/clips/*")):
            if not stays(boxes := bench.peer("faces", clip), set()):
                continue
            faces, cuts = [], set()
            for result in bench.results(clip):
                faces.append([region for region in result.regions if region.kind == "face"])
                cuts |= {result.frame} if result.metrics.cut else set()
            for stay in stays(boxes[: len(faces)], cuts):
                along = numbers_along(stay, faces)
                count.update(faces=1, frames=len(stay), found=len(along), changed=len(set(along)) > 1)
                if len(set(along)) > 1:
                    print(f"{clip.name}, frames {min(stay)} to {max(stay)}: {sorted(set(along))}")
        rows.append(
            [f"`{folder}`", str(count["faces"]), str(count["changed"]), f"{count['found'] / count['frames']:.1%}"]
        )
    replace_table(PAGE, "numbers", ["", "Faces", "Changed number", "Frames with a face region"], rows)


def face_traces(bench: Bench, clip: Path, **settings: Any) -> list[Trace]:
    """Of the face region that has the most pixels in each half."""
    traces: dict[int, Trace] = defaultdict(dict)
    pixels: list[Counter[int]] = [Counter(), Counter()]
    for result in bench.results(clip, **settings):
        for region in result.regions:
            traces[region.region][result.frame] = region.mean_rgb
            pixels[int(region.x >= pulse.SIDE)][region.region] += region.area * (region.kind == "face")
    return [traces[half.most_common(1)[0][0]] for half in pixels]


def mesh_traces(bench: Bench, clip: Path) -> list[Trace]:
    traces: list[Trace] = [{}, {}]
    for frame, faces in enumerate(bench.peer("meshes", clip)):
        for x, *rgb in faces:
            traces[x >= pulse.SIDE][frame] = tuple(rgb)
    return traces


def pulses(bench: Bench) -> None:
    sources = [[bench.test / name for name in pair] for pair in pulse.PAIRS]
    clips = [pulse.side_by_side(bench.work / f"pulse-{number}.avi", pair) for number, pair in enumerate(sources)]
    traces = {
        "The default": [face_traces(bench, clip) for clip in clips],
        "A `Segmenter` or a pipe": [face_traces(bench, clip, lookahead=0) for clip in clips],
        "The mean inside MediaPipe's face mesh": [mesh_traces(bench, clip) for clip in clips],
    }
    rows = []
    for name, pairs in traces.items():
        spectra = [
            (*pulse.spectrum(trace), rate) for pair in pairs for trace, rate in zip(pair, pulse.BEATS, strict=True)
        ]
        right = sum(abs(beats[power.argmax()] - rate) <= 1 for beats, power, rate in spectra)
        ratios = [pulse.decibels(*spectrum) for spectrum in spectra]
        rows.append([name, f"{right} of {len(ratios)}", f"{fmean(ratios):.1f}", ", ".join(f"{r:.1f}" for r in ratios)])
    replace_table(PAGE, "pulse", ["", "Rates within 1 beat a minute", "Mean ratio, dB", "Each face"], rows)


def speed(bench: Bench) -> None:
    footage = Footage(bench.test, bench.work)
    clips = {"DVD": footage.clip("DVD", 60), "DVD, a crowd": footage.clip("DVD", 60, "crowd")}
    clips["640×480, a signer"] = signer = bench.work / "signer.mkv"
    subprocess.run(
        [*FFMPEG, "-stream_loop", "9", "-i", bench.test / "signs/clips/walk.mkv", "-c", "copy", signer], check=True
    )
    rows = []
    for name, clip in clips.items():
        runs: dict[str, Command] = {"plain": segment(clip), "regions": segment(clip, "--regions", "regions.csv")}
        if clip == signer:
            runs["peer"] = [bench.python, PEER, "holistic", clip]
        frames, costs = imageio_ffmpeg.count_frames_and_secs(clip)[0], Timer(repeats=3)(runs)
        rates = [f"{frames / costs[run].wall:.0f}" if run in costs else "" for run in ("regions", "peer")]
        rows.append([name, f"{costs['regions'].wall / costs['plain'].wall:.2f}", *rates])
    header = ["", "Time over that without `--regions`", "Frames a second", "MediaPipe Holistic's"]
    replace_table(PAGE, "speed", header, rows)


def main() -> None:
    tables = {"signs": signs, "numbers": numbers, "pulse": pulses, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("test", "work", "python"):
        parser.add_argument(name, type=Path)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--network", type=Path, help="a guide in place of the bundled one, for all but speed")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for name in args.tables:
        tables[name](Bench(args.test.resolve(), args.work.resolve(), args.python.absolute(), args.network))


if __name__ == "__main__":
    main()
