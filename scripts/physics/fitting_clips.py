"""Make labelled clips to fit the confidence on: pictures that the guide never trained on, under changing lamps.

python -m scripts.physics.fitting_clips WORK CLIPS

WORK is the folder that scripts.guide.gather filled.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.random import Generator

from scripts.guide.augment import GAMMA, TO_LINEAR, log_uniform, random_lamp
from scripts.guide.sources import SKIN, Picture, gathered

SIDE, FRAMES, LABEL_EVERY = 384, 36, 5
TAKES = 2  # of each picture with skin
SKINLESS_ONE_IN = 4


def write_fitting_clips(work: Path, folder: Path) -> None:
    """Fill `folder/clips` and `folder/labels`."""
    held_out = [picture for picture in gathered(work) if picture.entry.held_out]
    pictures = [picture for picture in held_out if picture.has_mask] * TAKES
    pictures += [picture for picture in held_out if picture.entry.no_skin][::SKINLESS_ONE_IN]
    (folder / "clips").mkdir(parents=True)
    for seed, picture in enumerate(pictures):
        name = f"{picture.entry.name}-{seed}"
        (folder / "labels" / name).mkdir(parents=True)
        with av.open(folder / "clips" / f"{name}.mp4", "w") as container:
            options = {"crf": "21", "preset": "veryfast", "threads": "1"}
            stream = container.add_stream("libx264", 30, options, width=SIDE, height=SIDE)
            for number, (rgb, label) in enumerate(_take(picture, np.random.default_rng(seed))):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
                if number % LABEL_EVERY == 0:
                    cv2.imwrite(str(folder / "labels" / name / f"{number}.png"), label)
            container.mux(stream.encode())


def _take(picture: Picture, rng: Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Frames and their labels. The view, the exposure and the lamps each drift from one random state to another."""
    linear = cv2.LUT(picture.rgb(), TO_LINEAR)
    mask = picture.published_mask(linear.shape)
    size = np.array(mask.shape[::-1])
    reach = size.min() * log_uniform(rng, 0.3, 1.0)
    skin = np.argwhere(mask == SKIN)[:, ::-1]
    centre = np.clip(rng.choice(skin) if len(skin) else size / 2, reach / 2, size - reach / 2)
    grid = centre + reach * np.dstack(np.meshgrid(*[np.linspace(-0.5, 0.5, SIDE)] * 2))
    drifts = reach * (rng.normal(0, 0.06, (2, 1, 1, 2)) + rng.normal(0, 0.02, (2, 3, 3, 2)))
    first, last = (
        np.float32(grid + cv2.resize(drift, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)) for drift in drifts
    )
    last_lamps = np.tile(random_lamp(rng), (2, 2, 1))
    if rng.random() < 0.3:
        last_lamps[rng.integers(2), rng.integers(2)] = random_lamp(rng)
    last_lamps *= log_uniform(rng, 0.03, 0.5) if rng.random() < 0.3 else 0.8

    for progress in np.linspace(0, 1, FRAMES).tolist():
        where = cv2.addWeighted(np.asarray(first), 1 - progress, np.asarray(last), progress, 0)
        lit = cv2.remap(linear, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        lit *= cv2.resize(last_lamps**progress, (SIDE, SIDE))
        label = cv2.remap(mask, where, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
        yield cv2.convertScaleAbs(cv2.pow(lit, 1 / GAMMA), alpha=255), label


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("clips", type=Path, help="a new folder")
    arguments = parser.parse_args()
    write_fitting_clips(arguments.work, arguments.clips)


if __name__ == "__main__":
    main()
