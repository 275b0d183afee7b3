"""Draw the README's picture: a frame of a clip, its regions, and its matte.

python -m scripts.make_picture DATA/test/signs/clips/night.mkv 25
"""

import argparse
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

import skinseg_cli
from scripts.pages import DOCS
from skinseg_cli.outputs.overlay import draw_regions
from skinseg_cli.pixels import to_rgb
from skinseg_cli.records import Picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clip", type=Path)
    parser.add_argument("frame", type=int)
    args = parser.parse_args()
    (result,) = islice(skinseg_cli.segment(args.clip, quality="best", soft=True), args.frame, args.frame + 1)
    assert result.matte is not None
    rgb = result.rgb()
    panels = [rgb, to_rgb(draw_regions(Picture.from_rgb(rgb), result.regions)), np.dstack([result.matte] * 3)]
    margin = max(rgb.shape[1] - len(rgb), 0) // 2
    squares = [panel[:, margin : margin + len(rgb)] for panel in panels]
    Image.fromarray(np.hstack(squares)).save(DOCS / "overlay.jpg", quality=88)


if __name__ == "__main__":
    main()
