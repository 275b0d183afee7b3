"""Run the regions' recipes in docs/recipes.md, as the page has them, and keep their pictures.

python -m scripts.regions.pictures DATA/test WORK
"""

import argparse
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.benchmarks.footage import FFMPEG
from scripts.pages import DOCS
from scripts.regions import pulse

DEMO = DOCS.parent / "skinseg_cli" / "data" / "demo.mp4"
PICTURES = DOCS / "regions"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("test", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    people = pulse.side_by_side(args.work / "pulse-0.avi", [args.test / name for name in pulse.PAIRS[0]])
    recipes = (DOCS / "recipes.md").read_text(encoding="utf-8").partition("## A cluster")[0]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(*command: str | Path) -> None:
            subprocess.run(command, cwd=folder, check=True)

        (folder / "signer.mkv").symlink_to(args.test.resolve() / "signs/clips/walk.mkv")
        (folder / "people.avi").symlink_to(people.resolve())
        twins = "crop=280:300:90:20,split[left][right];[right]hflip[mirrored];[left][mirrored]hstack"
        run(*FFMPEG, "-i", DEMO, "-vf", twins, "-frames:v", "20", "actors.mp4")
        for language, code in re.findall(r"```(sh|python)\n(.*?)```", recipes, re.DOTALL):
            lines = (
                [["-m", "skinseg_cli", *shlex.split(line)[1:]] for line in code.splitlines()]
                if language == "sh"
                else [["-c", code]]
            )
            for arguments in lines:
                run(sys.executable, *arguments)
        run(
            *FFMPEG,
            "-i",
            "numbers.mp4",
            "-i",
            "face.mov",
            "-lavfi",
            "hstack",
            "-frames:v",
            "1",
            "-q:v",
            "4",
            "one-face.jpg",
        )
        PICTURES.mkdir(exist_ok=True)
        for picture in [*folder.glob("*.png"), *folder.glob("*.jpg")]:
            shutil.copy(picture, PICTURES)


if __name__ == "__main__":
    main()
