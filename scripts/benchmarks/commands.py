"""The commands that are timed: ours, their floors, and the peer's."""

import shutil
import subprocess
import sys
from pathlib import Path

from scripts.benchmarks.footage import FFMPEG
from scripts.benchmarks.timing import Command

SKINSEG = Path(sys.executable).with_name("skinseg")
BLANK = ["-vf", "lutyuv=y=16:u=128:v=128"]
X264 = ["-c:v", "libx264", "-preset", "ultrafast", "-qp", "20"]
METHODS = {
    "`static`": ["--method", "static"],
    "`paper --init prior`": ["--method", "paper", "--init", "prior"],
    "`paper`": ["--method", "paper"],
    "`--quality fast`": ["--quality", "fast"],
    "default": [],
}
TABLES = ["--metrics", "m.csv", "--regions", "r.csv", "--shots", "s.csv", "--report", "r.html"]
ITERATE = "import sys, skinseg_cli\nfor result in skinseg_cli.segment(sys.argv[1]): pass"
DECODE_RGB = """import sys, av
for frame in av.open(sys.argv[1]).decode(video=0):
    rgb = frame.to_ndarray(format='rgb24')"""
CAMERA_LOOP = f"import skinseg_cli\nsegmenter = skinseg_cli.Segmenter()\n{DECODE_RGB}\n    segmenter.segment(rgb)"
DECODE_PICTURES = """import sys, pathlib, PIL.Image
for folder in sys.argv[1:]:
    for path in pathlib.Path(folder).glob('*/*'):
        PIL.Image.open(path).load()"""


def python(code: str, *arguments: str | Path) -> Command:
    return [sys.executable, "-c", code, *arguments]


def floor(clip: Path) -> Command:
    """ffmpeg merely decoding, and encoding a blank mask."""
    return [*FFMPEG, "-i", clip, *BLANK, *X264, "floor.mp4"]


def segment(clip: Path, *options: str | Path, output: str = "masks.mp4") -> Command:
    return [SKINSEG, "segment", clip, "-o", output, *options]


def skindetect(clip: Path) -> Command | None:
    """GStreamer's element, into the same encoder settings, where it is installed."""
    if not shutil.which("gst-launch-1.0") or subprocess.run(["gst-inspect-1.0", "--exists", "skindetect"]).returncode:
        return None
    pipeline = (
        "! decodebin ! queue ! videoconvert ! skindetect ! queue ! videoconvert ! video/x-raw,format=I420"
        " ! x264enc speed-preset=ultrafast pass=quant quantizer=20 ! mp4mux ! filesink location=peer.mp4"
    )
    return ["gst-launch-1.0", "-q", "filesrc", f"location={clip}", *pipeline.split()]
