"""Draw the README's picture: the demo clip's first and last frames, each beside its overlay.

python scripts/make_picture.py
"""

from pathlib import Path

import numpy as np
from PIL import Image

import skinseg_cli
from skinseg_cli.outputs.overlay import draw_overlay
from skinseg_cli.pixels import to_rgb
from skinseg_cli.records import Picture

ROOT = Path(__file__).parents[1]


def main() -> None:
    first, *_, last = skinseg_cli.segment(ROOT / "skinseg_cli" / "data" / "demo.mp4")
    panels = []
    for result in (first, last):
        panels += [result.rgb(), to_rgb(draw_overlay(Picture.from_rgb(result.rgb()), result.mask))]
    Image.fromarray(np.hstack(panels)).save(ROOT / "docs" / "overlay.jpg", quality=85)


if __name__ == "__main__":
    main()
