"""Time every command beside its floor, in one run, and print Markdown tables.

    python scripts/benchmark.py DATA WORK [SUITE...]

DATA holds test/ and train/. The inputs are made in WORK on the first run. Run nothing else meanwhile.
"""

import argparse
import shutil
from pathlib import Path

from benchmarks import commands
from benchmarks.commands import METHODS, SKINSEG, floor, python, segment
from benchmarks.footage import CONTENTS, FFMPEG, Footage
from benchmarks.timing import Command, Timer, header, measure, row


class Suites:
    def __init__(self, data: Path, work: Path, repeats: int) -> None:
        self._data, self._work = data, work
        self._footage, self._time = Footage(data / "test", work), Timer(repeats)

    def methods(self) -> None:
        header("Each method on five minutes of DVD and one of 1080p", "", "Input", "Wall s", "CPU s", "MB", "× floor")
        for size, seconds in (("DVD", 300), ("1080p", 60)):
            clip = self._footage.clip(size, seconds)
            runs = {"ffmpeg floor": floor(clip), **{name: segment(clip, *flags) for name, flags in METHODS.items()}}
            if peer := commands.skindetect(clip):
                runs["GStreamer `skindetect`"] = peer
            costs = self._time(runs)
            for name, cost in costs.items():
                row(name, size, cost.wall, cost.cpu, round(cost.megabytes), cost.wall / costs["ffmpeg floor"].wall)

    def footage(self) -> None:
        names = ("`static`", "`paper --init prior`", "default")
        header("Other sizes and footage, over the floor", "Footage", "Size", "Length s", "Floor s", *names)
        cases = [("crowd", size, 2) for size in ("240p", "DVD", "1080p", "4K")]
        cases += [("crowd", "240p", 300), ("crowd", "4K", 10)]
        cases += [(content, "DVD", 120) for content in CONTENTS if content != "real"]
        for content, size, seconds in cases:
            clip = self._footage.clip(size, seconds, content)
            costs = self._time({"floor": floor(clip), **{name: segment(clip, *METHODS[name]) for name in names}})
            base = costs["floor"].wall
            row(content, size, seconds, base, *(costs[name].wall / base for name in names))

    def outputs(self) -> None:
        header("Each output, over the plain run plus ffmpeg encoding that output", "Output", "Input", "Wall s", "Ratio")
        for size, seconds in (("DVD", 60), ("1080p", 15)):
            clip = self._footage.clip(size, seconds)
            blank = [*FFMPEG, "-i", clip, *commands.BLANK]
            # Each run, ffmpeg's command for what it adds, and ffmpeg's command for what it no longer does.
            cases: dict[str, tuple[Command, Command | None, Command | None]] = {
                "`--metrics`": (segment(clip, "--metrics", "m.csv"), None, None),
                "`--soft`": (segment(clip, "--soft"), None, None),
                "`--roi`": (segment(clip, "--roi", "100,100,300,300"), None, None),
                "`--overlay`": (
                    segment(clip, "--overlay", "overlay.mp4"),
                    [*FFMPEG, "-i", clip, *commands.X264, "overlay.mp4"],
                    commands.decoding(clip),
                ),
            }
            for name, codec in {"m.mkv": "ffv1", "m.mov": "prores", "m.%04d.png": "png"}.items():
                pixels = ["-pix_fmt", "yuv422p10" if codec == "prores" else "gray"]
                encode = [*blank, "-c:v", codec, *pixels, name]
                cases[f"`{Path(name).suffix}`"] = (segment(clip, output=name), encode, floor(clip))
            for name, (run, added, spared) in cases.items():
                extra = {"added": added, "spared": spared} if added and spared else {}
                walls = {
                    key: cost.wall for key, cost in self._time({"plain": segment(clip), name: run, **extra}).items()
                }
                row(
                    name,
                    size,
                    walls[name],
                    walls[name] / (walls["plain"] + walls.get("added", 0) - walls.get("spared", 0)),
                )

    def interfaces(self) -> None:
        header("Other commands and interfaces", "What", "Over what", "Wall s", "Floor s", "Ratio")
        one_frame, short, long, many = (self._footage.clip("DVD", seconds) for seconds in (0, 2, 60, 200))
        labelled = sorted((self._data / "train" / "skin").iterdir())
        relit = [self._data / "test" / "relit" / "clips", "--labels", self._data / "test" / "relit" / "labels"]
        face = sorted((self._data / "train" / "skin" / "fasseg" / "images").iterdir())[0]
        imports = python("import av, click, cv2, msgspec, numba, onnxruntime, yaml")
        cold = ["env", "NUMBA_CACHE_DIR=empty", *segment(one_frame)]
        cases: list[tuple[str, Command, str, Command]] = [
            ("`--help`", [SKINSEG, "--help"], "importing click", python("import click")),
            ("One frame", segment(one_frame), "importing its libraries", imports),
            ("The first run, compiling", cold, "a later run", segment(one_frame)),
            ("100 two-second clips", segment(self._footage.pieces(many, 2), output="masks"), "one file", segment(many)),
            ("`--start` at 58 s of 60", segment(long, "--start", "0:58"), "a two-second clip", segment(short)),
            ("`segment()`, 2 s", python(commands.ITERATE, short), "the command", segment(short)),
            ("`segment()`, 60 s", python(commands.ITERATE, long), "the command", segment(long)),
            (
                "`Segmenter`, 60 s",
                python(commands.CAMERA_LOOP, long),
                "decoding to RGB",
                python(commands.DECODE_RGB, long),
            ),
            (
                "`train-prior`",
                [SKINSEG, "train-prior", *labelled, "-o", "prior.npz"],
                "decoding its pictures",
                python(commands.DECODE_PICTURES, *labelled),
            ),
            (
                "`calibrate`",
                [SKINSEG, "calibrate", face, "--cct", "5500", "-o", "person.yaml"],
                "importing its libraries",
                imports,
            ),
            ("`evaluate`", [SKINSEG, "evaluate", *relit], "`segment` on its clips", segment(relit[0], output="masks")),
            ("`tune-alpha`", [SKINSEG, "tune-alpha", *relit], "`evaluate`", [SKINSEG, "evaluate", *relit]),
        ]
        for name, run, over, base in cases:
            costs = self._time({"run": run, "base": base})
            row(name, over, costs["run"].wall, costs["base"].wall, costs["run"].wall / costs["base"].wall)

    def length(self) -> None:
        header("The default, with metrics, as a DVD grows", "Minutes", "Wall s", "MB")
        minute = self._footage.clip("DVD", 60)
        for minutes in (1, 12, 120):
            cost = measure(segment(self._footage.repeated(minute, minutes), "--metrics", "m.csv"))
            row(minutes, cost.wall, round(cost.megabytes))


def main() -> None:
    suites = [name for name in vars(Suites) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(suites)} (default: methods)")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest of this many runs counts (default: 3)")
    args = parser.parse_args()
    if set(args.suites) - set(suites):
        parser.error(f"the suites are {', '.join(suites)}")
    if not shutil.which(SKINSEG):
        parser.error("install skinseg beside this Python first")
    benchmark = Suites(args.data.resolve(), args.work.resolve(), args.repeats)
    for suite in args.suites or ["methods"]:
        getattr(benchmark, suite)()


if __name__ == "__main__":
    main()
