"""Make labelled clips to fit the confidence on: pictures that the guide never trained on, under changing lamps.

python -m scripts.physics.fitting_clips WORK CLIPS

WORK is the folder that scripts.guide.label filled. The labels are the teacher's, as the published masks have no video
frames, groups or small people.
"""

import argparse
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.random import Generator

from scripts.guide.augment import GAMMA, LUMA, log_uniform, random_lamp
from scripts.guide.sources import SKIN, gathered, read_image

SIZE, FRAMES, LABEL_EVERY = (384, 256), 17, 4
CLIPS = 500
HARSH_EVERY = 4  # such clips are so close, dark or tinted that the guide may miss all their skin, as it seldom does
VISIBLE = 24  # levels; a frame with none as bright is black, and shows no skin
SURE_LABEL = 0.75  # the teacher's mean chance on the skin that it marks; below this, that is often no skin


def write_fitting_clips(work: Path, folder: Path) -> None:
    """Fill `folder/clips` and `folder/labels`."""
    held_out = [picture for picture in gathered(work) if picture.entry.held_out]
    pictures = islice(cycle(picture for picture in held_out if picture.file("labels", ".png").exists()), CLIPS)
    (folder / "clips").mkdir(parents=True)
    for seed, picture in enumerate(pictures):
        chances = read_image(picture.file("labels", ".png"), cv2.IMREAD_COLOR)[..., 0] / SKIN
        if (skin := chances > 0.5).any() and chances[skin].mean() < SURE_LABEL:
            continue
        take = _take(picture.rgb(), skin * np.uint8(SKIN), np.random.default_rng(seed), harsh=seed % HARSH_EVERY == 0)
        name = f"{picture.entry.name}-{seed}"
        (folder / "labels" / name).mkdir(parents=True)
        with av.open(folder / "clips" / f"{name}.mp4", "w") as container:
            options = {"crf": "23", "preset": "ultrafast", "threads": "1"}
            stream = container.add_stream("libx264", 30, options, width=SIZE[0], height=SIZE[1])
            for number, (rgb, label) in enumerate(take):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
                if number % LABEL_EVERY == 0:
                    cv2.imwrite(str(folder / "labels" / name / f"{number}.png"), label)
            container.mux(stream.encode())


def _take(rgb: np.ndarray, mask: np.ndarray, rng: Generator, *, harsh: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Frames and their labels. The view, the exposure and the lamps each drift from one random state to another."""
    first, last = _views(mask, rng, log_uniform(rng, 0.08, 1) if harsh else log_uniform(rng, 0.3, 2.2))
    first_lamps = np.ones((2, 2, 3)) * (log_uniform(rng, 0.01, 0.3) if rng.random() < 0.15 else 1)
    last_lamps = np.tile(random_lamp(rng), (2, 2, 1))
    if rng.random() < 0.3:
        last_lamps[rng.integers(2), rng.integers(2)] = random_lamp(rng)
    last_lamps *= log_uniform(rng, 0.03, 0.5) if rng.random() < 0.2 else 0.8
    if harsh:
        last_lamps = last_lamps**3 * log_uniform(rng, 0.01, 1)
    if rng.random() < 0.1:  # black and white
        rgb, last_lamps = cv2.transform(rgb, np.tile(LUMA, (3, 1))), np.ones((2, 2, 3))
    if rng.random() < 0.15:  # out of focus
        rgb = cv2.GaussianBlur(rgb, (0, 0), log_uniform(rng, 0.003, 0.015) * len(rgb))

    for progress in np.linspace(0, 1, FRAMES).tolist():
        where = cv2.addWeighted(first, 1 - progress, last, progress, 0)
        view = cv2.remap(rgb, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        gains = cv2.resize(np.asarray((first_lamps * last_lamps**progress) ** (1 / GAMMA), np.float32), SIZE)
        label = cv2.remap(mask, where, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
        lit = cv2.multiply(view, gains, dtype=cv2.CV_8U)
        yield lit, label * (lit.max() >= VISIBLE)


def _views(mask: np.ndarray, rng: Generator, distance: float) -> list[np.ndarray]:
    """Where in the picture each pixel lies, on the first and last frames. At a distance of 1, it fills the view."""
    size = np.array(mask.shape[::-1])
    reach = np.array(SIZE) * (size / SIZE).min() * distance
    skin = np.argwhere(mask == SKIN)[:, ::-1]
    margin = np.minimum(reach, size) / 2
    centre = np.clip(rng.choice(skin) if len(skin) else size / 2, margin, size - margin)
    grid = centre + reach * np.dstack(np.meshgrid(*[np.linspace(-0.5, 0.5, side) for side in SIZE]))
    drifts = reach * log_uniform(rng, 0.3, 2) * (rng.normal(0, 0.06, (2, 1, 1, 2)) + rng.normal(0, 0.02, (2, 3, 3, 2)))
    return [(grid + cv2.resize(drift, SIZE, interpolation=cv2.INTER_CUBIC)).astype(np.float32) for drift in drifts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("clips", type=Path, help="a new folder")
    arguments = parser.parse_args()
    write_fitting_clips(arguments.work, arguments.clips)


if __name__ == "__main__":
    main()
