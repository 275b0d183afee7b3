"""Score the same scenes stored in different ways, and rewrite that table in docs/formats.md.

python -m scripts.format_results DATA/test/real
"""

import argparse
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2

from scripts.benchmarks.footage import FFMPEG
from scripts.pages import DOCS, replace_table
from skinseg_cli.config import Config
from skinseg_cli.media.labels import read_label
from skinseg_cli.scoring.clips import Clip, find_clips
from skinseg_cli.scoring.evaluation import evaluate

SCENES = ("arm_wrestling", "asl_book", "carphone", "stage_speaker_cuts")
WIDTH, HEIGHT = 480, 320
PLAIN = f"scale={WIDTH}:{HEIGHT}:out_color_matrix=bt601,format=yuv420p,setsar=1,setparams=colorspace=smpte170m"
HDR = "format=gbrp,zscale=tin=bt709:pin=bt709:min=gbr:rin=full:t={}:p=bt2020:m=bt2020nc:r=tv:npl=203:agamma=0"
WEAVE = "split[a][b];[b]tpad=start=1:start_mode=clone[c];[a][c]blend=all_expr='if(mod(Y,2),B,A)':shortest=1"
# The filter that follows the plain version, and the width that labels then need.
WAYS = {
    "Plain: BT.601, limited range": ("null", WIDTH),
    "BT.709": ("scale=out_color_matrix=bt709", WIDTH),
    "Full range": ("scale=out_range=full", WIDTH),
    "10 bits": ("format=yuv420p10", WIDTH),
    "HLG": (HDR.format("arib-std-b67") + ",format=yuv420p10", WIDTH),
    "PQ": (HDR.format("smpte2084") + ",format=yuv420p10", WIDTH),
    "Non-square pixels": (f"scale={WIDTH * 3 // 4}:{HEIGHT}", WIDTH * 3 // 4),
    "An odd size": (f"scale={WIDTH + 1}:{HEIGHT},format=yuv444p", WIDTH + 1),
    "Interlaced": (WEAVE, WIDTH),
    "Rotated and mirrored": ("transpose=cclock_flip", WIDTH),
    "Grey": ("format=gray", WIDTH),
}


def stored(clip: Clip, way: str, folder: Path) -> Clip:
    (filters, width), path = WAYS[way], folder / f"{clip.name}.mp4"
    codec = ["-an", "-fps_mode", "passthrough", "-c:v", "libx264", "-preset", "ultrafast", "-crf", "14"]
    subprocess.run([*FFMPEG, "-i", clip.path, "-vf", f"{PLAIN},{filters}", *codec, path], check=True)
    if filters.startswith("transpose"):
        sideways, path = path, path.with_suffix(".mov")
        matrix = ["-display_rotation", "-90", "-display_hflip"]
        subprocess.run([*FFMPEG, *matrix, "-i", sideways, "-c", "copy", path], check=True)
    labels = {number: folder / f"{clip.name}-{number}.png" for number in clip.labels}
    for number, label in labels.items():
        original = read_label(clip.labels[number])
        cv2.imwrite(str(label), cv2.resize(original, (width, HEIGHT), interpolation=cv2.INTER_NEAREST_EXACT))
    return replace(clip, path=path, labels=labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("real", type=Path)
    scenes = [clip for clip in find_clips([parser.parse_args().real]) if clip.name in SCENES]
    rows, plain = [], None
    for way in WAYS:
        with tempfile.TemporaryDirectory() as folder:
            scores = evaluate([stored(scene, way, Path(folder)) for scene in scenes], Config()).scores
        plain = plain or scores
        change = max(filter(None, scores.gains(plain, "f1")), key=abs, default=0)
        rows.append([way, f"{scores.mean['f1']:.3f}", f"{change:+.3f}"])
    replace_table(DOCS / "formats.md", "stored", ["Stored as", "Mean F1", "Largest change in a scene"], rows)


if __name__ == "__main__":
    main()
