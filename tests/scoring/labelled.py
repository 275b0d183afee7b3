"""Small labelled sets, and the command's JSON."""

import json

import numpy as np
from PIL import Image

from tests.conftest import moving_patch, skinseg, write_clip


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.asarray(picture, np.uint8)).save(path)
    return path


def add_clip(root, name, labelled=(0, 4, 9), seed=0):
    """Ten frames under root/clips, with labels under root/labels. Returns the true masks."""
    pictures, masks = moving_patch(seed=seed)
    write_clip(root / "clips" / f"{name}.mp4", pictures)
    for number in labelled:
        save(root / "labels" / name / f"{number:06}.png", masks[number])
    return masks


def report(*arguments, **options):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(skinseg(*arguments, "--json", **options).stdout, parse_constant=refuse)
