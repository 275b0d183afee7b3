"""What is timed against what. Each suite yields its table's header, then its rows."""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from scripts.benchmarks import commands
from scripts.benchmarks.commands import METHODS, SKINSEG, floor, python, segment
from scripts.benchmarks.footage import CONTENTS, FFMPEG, RATE, Footage
from scripts.benchmarks.timing import Command, Timer, measure

Table = Iterator[Sequence[str | float]]

HEADLINE = {"DVD": 300, "1080p": 60}
MAIN_METHODS = ("`static`", "`paper --init prior`", "default")
OTHER_FORMATS = {
    "masks.mkv": ["-c:v", "libx264", "-preset", "ultrafast", "-qp", "0", "-pix_fmt", "gray"],
    "masks.mov": ["-c:v", "prores", "-profile:v", "3"],
    "masks.%04d.png": ["-pix_fmt", "gray"],
}


class Suites:
    def __init__(self, data: Path, work: Path, repeats: int) -> None:
        self._data, self._footage, self._time = data, Footage(data / "test", work), Timer(repeats)
        one_frame = self._footage.clip("DVD", 0)
        for name in MAIN_METHODS:  # compile the kernels
            measure(segment(self._footage.clip("DVD", 2), *METHODS[name], "--soft", "--metrics", "m.csv"))
        measure(segment(self._footage.clip("DVD", 2), "--quality", "best", "--soft", *commands.TABLES))
        measure(segment(one_frame, "--overlay", "overlay.mp4", output="masks.mov"))

    def methods(self) -> Table:
        yield "", "Input", "Wall s", "CPU s", "Peak MB", "Over the floor"
        for size, seconds in HEADLINE.items():
            clip = self._footage.clip(size, seconds)
            peer = commands.skindetect(clip)
            runs = {"The floor": floor(clip), **({"GStreamer `skindetect`": peer} if peer else {})}
            costs = self._time(runs | {name: segment(clip, *flags) for name, flags in METHODS.items()})
            for name, cost in costs.items():
                yield name, size, cost.wall, cost.cpu, round(cost.megabytes), cost.wall / costs["The floor"].wall

    def best(self) -> Table:
        yield "Input", "Frames a second", "Peak MB", "Over the floor"
        for size, seconds in (("DVD", 24), ("1080p", 24), ("4K", 4)):
            clip = self._footage.clip(size, seconds)
            costs = self._time({"floor": floor(clip), "best": segment(clip, "--quality", "best", "--soft")})
            best = costs["best"]
            yield size, round(seconds * RATE / best.wall), round(best.megabytes), best.wall / costs["floor"].wall

    def stages(self) -> Table:
        stages = ("decode", "guide", "track", "outputs", "library threads")
        yield "", "Input", *(f"`{stage}`" for stage in stages), "Ceiling, frames a second"
        for size, seconds in HEADLINE.items():
            for name in MAIN_METHODS:
                command = segment(self._footage.clip(size, seconds), *METHODS[name], "-v")
                with tempfile.TemporaryDirectory() as folder:
                    report = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stderr
                costs = [float(re.findall(rf"  {stage} .* ([\d.]+) ms", report)[0]) for stage in stages]
                yield name, size, *costs, round(1000 / max(costs[:-1]))

    def footage(self) -> Table:
        yield "Footage", "Size", "Length s", "Floor s", *MAIN_METHODS
        cases = [("crowd", size, 2) for size in ("240p", "DVD", "1080p", "4K")]
        cases += [("crowd", "240p", 300), ("crowd", "4K", 10)]
        cases += [(content, "DVD", 120) for content in CONTENTS if content != "real"]
        for content, size, seconds in cases:
            clip = self._footage.clip(size, seconds, content)
            costs = self._time({"floor": floor(clip)} | {name: segment(clip, *METHODS[name]) for name in MAIN_METHODS})
            base = costs["floor"].wall
            yield content, size, seconds, base, *(costs[name].wall / base for name in MAIN_METHODS)

    def outputs(self) -> Table:
        """Each over the plain run, plus what that output adds to ffmpeg's own time."""
        yield "Output", "Input", "Wall s", "Plain run s", "ffmpeg adds s", "Ratio"
        for size, seconds in (("DVD", 60), ("1080p", 15)):
            clip = self._footage.clip(size, seconds)
            read = [*FFMPEG, "-i", clip]
            runs = {
                "`--metrics`": segment(clip, "--metrics", "m.csv"),
                "`--regions`": segment(clip, "--regions", "r.csv"),
                "`--metrics --regions --shots --report`": segment(clip, *commands.TABLES),
                "`--soft`": segment(clip, "--soft"),
                "`--roi`": segment(clip, "--roi", "100,100,300,300"),
                "`--overlay`": segment(clip, "--overlay", "overlay.mp4"),
            }
            with_and_without: dict[str, tuple[Command, Command]]
            with_and_without = {"`--overlay`": ([*read, *commands.X264, "overlay.mp4"], [*read, "-f", "null", "-"])}
            for output, codec in OTHER_FORMATS.items():
                name = f"`{Path(output).suffix}`"
                runs[name] = segment(clip, output=output)
                with_and_without[name] = [*read, *commands.BLANK, *codec, output], floor(clip)
            costs = self._time({"plain": segment(clip)} | runs)
            for name in runs:
                pair = self._time(dict(zip(("with", "without"), with_and_without.get(name, ()), strict=False)))
                added = max(pair["with"].wall - pair["without"].wall, 0.0) if pair else 0.0
                plain = costs["plain"].wall
                yield name, size, costs[name].wall, plain, added, costs[name].wall / (plain + added)

    def interfaces(self) -> Table:
        yield "What", "Over what", "Wall s", "Floor s", "Ratio"
        one_frame, short, long, many = (self._footage.clip("DVD", seconds) for seconds in (0, 2, 60, 200))
        labelled = sorted((self._data / "train" / "skin").iterdir())
        face = min((self._data / "train" / "skin" / "fasseg" / "images").iterdir())
        relit, paper = self._data / "test" / "relit", METHODS["`paper --init prior`"]
        imports = python("import skinseg_cli, av, click, cv2, msgspec, numba, onnxruntime, yaml")
        cases: dict[tuple[str, str], tuple[Command, Command]] = {
            ("`--help`", "importing click"): ([SKINSEG, "--help"], python("import click")),
            ("One frame", "importing its libraries"): (segment(one_frame), imports),
            ("The first run, compiling", "a later run"): (
                ["env", "NUMBA_CACHE_DIR=.", *segment(short)],
                segment(short),
            ),
            ("100 two-second clips", "one file"): (
                segment(self._footage.pieces(many, 2), output="masks"),
                segment(many),
            ),
            ("`--start` at 58 s of 60", "a two-second clip"): (segment(long, "--start", "0:58"), segment(short)),
            ("`segment()`, 2 s", "the command"): (python(commands.ITERATE, short), segment(short)),
            ("`segment()`, 60 s", "the command"): (python(commands.ITERATE, long), segment(long)),
            ("`Segmenter`, 2 s", "the command"): (python(commands.CAMERA_LOOP, short), segment(short)),
            ("`Segmenter`, 60 s", "the command"): (python(commands.CAMERA_LOOP, long), segment(long)),
            ("`train-prior`", "decoding its pictures"): (
                [SKINSEG, "train-prior", *labelled, "-o", "prior.npz"],
                python(commands.DECODE_PICTURES, *labelled),
            ),
            ("`calibrate`", "importing its libraries"): (
                [SKINSEG, "calibrate", face, "--cct", "5500", "-o", "person.yaml"],
                imports,
            ),
            ("`evaluate`", "`segment`"): ([SKINSEG, "evaluate", relit], segment(relit / "clips", output="masks")),
            ("`tune-alpha`", "`evaluate`"): ([SKINSEG, "tune-alpha", relit], [SKINSEG, "evaluate", relit]),
            ("`tune-alpha`, `paper --init prior`", "`evaluate`"): (
                [SKINSEG, "tune-alpha", relit, *paper],
                [SKINSEG, "evaluate", relit, *paper],
            ),
        }
        for names, (run, base) in cases.items():
            costs = self._time({"run": run, "base": base})
            yield *names, costs["run"].wall, costs["base"].wall, costs["run"].wall / costs["base"].wall

    def length(self) -> Table:
        yield "Minutes of DVD", "Wall s", "Peak MB"
        for minutes in (1, 12, 120):
            cost = measure(segment(self._footage.repeated(self._footage.clip("DVD", 60), minutes)))
            yield minutes, cost.wall, round(cost.megabytes)
