"""Make films whose cuts are known: shots from pictures and from uncut clips, with what passes for a cut added.

    python -m scripts.shots.footage DATA FILMS [--tuning]

Writes FILMS/KIND.mp4 for each kind of trouble, and FILMS/cuts.json with the first and last frame of each transition.
Films for tuning take nothing from DATA/test: moving cut-outs stand in for its clips.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.random import Generator

WIDTH, HEIGHT, BAR = 192, 108, 13
SHOTS = 60  # in each film
CLIP_FRAMES = 90  # none of the clips has a cut so early
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32) / WIDTH

Shot = np.ndarray  # (frames, HEIGHT, WIDTH, 3) float32 RGB, where 255 is white


class Stock:
    """What the shots are made from. The clips whose own cuts are scored are left out."""

    def __init__(self, data: Path, *, tuning: bool) -> None:
        self.tuning = tuning
        folders = ("unlabelled/openimages_*", "unlabelled/coco*", "no_skin/houses")
        self.pictures = sorted(path for folder in folders for path in data.glob(f"train/{folder}/images/*"))
        self.fires = sorted(data.glob("train/no_skin/fire/images/*"))
        cut = json.loads((data / "test/cuts.json").read_bytes())
        folders = ("wild/clips", "real/clips", "no_skin_clips")
        self.clips = sorted(p for folder in folders for p in data.glob(f"test/{folder}/*.*") if p.stem not in cut)

    def scenes(self, rng: Generator) -> Iterator[Shot]:
        """Shots in pairs that share a dim or a tinted grade. Some pairs are two views of one picture."""
        while True:
            gains = np.exp(rng.normal(0, 0.1, 3)) * rng.choice([1, 1, 0.6, 0.35])
            saturation = rng.choice([1, 1, 0.5, 0.3, 0])
            grade = np.diag(gains) @ (saturation * np.eye(3) + (1 - saturation) / 3)
            picture = _pick(rng, self.pictures)
            clips = [self.clips[index] for index in rng.choice(len(self.clips), 2, replace=False)]
            one_scene = rng.random() < 0.25
            for clip, zoom in zip(clips, rng.permutation([1.1, 2.8]), strict=True):
                length = int(rng.integers(12, 60))
                if one_scene:
                    views = _filmed(rng, [_read_picture(picture)] * length, zoom)
                elif rng.random() < 0.3:
                    views = _filmed(rng, [_read_picture(_pick(rng, self.pictures))] * length, rng.uniform(1.2, 2.5))
                elif self.tuning:
                    views = self._with_cut_outs(rng, length)
                else:  # up to four times as fast, for action
                    frames = _read_clip(clip)
                    start, step = int(rng.integers(len(frames) // 4 + 1)), int(rng.integers(1, 5))
                    views = _filmed(rng, frames[start :: min(step, len(frames) // 16)][:length], rng.uniform(1, 1.6))
                yield np.array([cv2.transform(view, grade) for view in views], np.float32)

    def _with_cut_outs(self, rng: Generator, length: int) -> Iterator[np.ndarray]:
        """A scene, and before it a patch of another picture that sways and turns."""
        scene, figure = (_read_picture(_pick(rng, self.pictures)) for _ in range(2))
        figure = cv2.resize(figure, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
        cover = (8 * _glow(rng, rng.uniform(0.2, 0.5)) - 3).clip(0, 1)
        layer, pace = np.dstack([figure * cover, cover]), rng.choice([0.03, 0.08, 0.2]) * rng.uniform(0.5, 1.5, 4)
        phase = rng.uniform(0, 2 * np.pi, 4)
        for number, view in enumerate(_filmed(rng, [scene] * length, rng.uniform(1.1, 3))):
            x, y, angle, growth = np.sin(phase + pace * number) * (40, 12, 25, 0.25)
            pose = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), angle, 1 + growth)
            pose[:, 2] += x, y
            moved = cv2.warpAffine(layer, pose, (WIDTH, HEIGHT))
            yield view * (1 - moved[..., 3:]) + moved[..., :3]


def _pick(rng: Generator, paths: list[Path]) -> Path:
    return paths[rng.integers(len(paths))]


def _read_picture(path: Path) -> np.ndarray:
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))


@cache
def _read_clip(path: Path) -> list[np.ndarray]:
    with av.open(path) as container:
        frames = islice(container.decode(video=0), CLIP_FRAMES)
        return [
            frame.to_ndarray(width=384, height=384 * frame.height // frame.width, format="rgb24", interpolation="POINT")
            for frame in frames
        ]


def _filmed(rng: Generator, frames: list[np.ndarray], zoom: float) -> Iterator[np.ndarray]:
    """Through a camera that is still, or pans and zooms, or also shakes and is knocked."""
    size, view = np.array(frames[0].shape[1::-1]), np.array([WIDTH, HEIGHT])
    scale, unrest = (size / view).min() / zoom, rng.choice([0, 0.3, 1, 2.5])
    centre = size / 2 + rng.uniform(-0.5, 0.5, 2) * (size - scale * view)
    speed, growth = rng.normal(0, 0.006 * unrest, 2), np.exp(rng.normal(0, 0.004 * unrest))
    for frame in frames:
        speed = 0.9 * speed + rng.normal(0, 0.004 * unrest, 2) * (5 if rng.random() < 0.03 else 1)
        centre, scale = centre + speed * scale * WIDTH, scale * growth
        to_frame = np.column_stack([scale * np.eye(2), centre - scale * view / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        yield cv2.warpAffine(frame, to_frame, (WIDTH, HEIGHT), flags=flags, borderMode=cv2.BORDER_REFLECT)


def _glow(rng: Generator, radius: float) -> np.ndarray:
    x, y = rng.random(2) * (1, HEIGHT / WIDTH)
    return np.exp(-((COLUMNS - x) ** 2 + (ROWS - y) ** 2) / radius**2)[..., None].astype(np.float32)


def flashes(rng: Generator, shot: Shot, stock: Stock) -> None:
    """One to three frames, from a lift of the shadows to pure white, even or from one side."""
    for start in rng.integers(2, len(shot) - 4, 2):
        light = rng.uniform(0.7, 1, 3) * _glow(rng, rng.choice([0.4, 9]))
        gain, haze = rng.uniform(0, 4), rng.choice([0, 60, 150, 400])
        for age, frame in enumerate(shot[start : start + rng.integers(1, 4)]):
            frame += 0.6**age * light * (gain * frame + haze)


def strobes(rng: Generator, shot: Shot, stock: Stock) -> None:
    """White or coloured lamps, on and off through the whole shot."""
    period, dark, coloured = rng.integers(2, 7), rng.choice([0.02, 0.2, 0.5, 1]), rng.random() < 0.5
    lamps = [rng.uniform(1.5, 4) * (rng.uniform(0.1, 1, 3) * _glow(rng, 0.7) if coloured else 1) for _ in range(3)]
    for number, frame in enumerate(shot):
        frame *= lamps[number // period % 3] if number % period < period // 2 else dark


def passing(rng: Generator, shot: Shot, stock: Stock) -> None:
    """Something blurred crosses the lens in 3 to 12 frames, and may hide everything."""
    length, breadth = min(int(rng.integers(3, 13)), len(shot) - 6), rng.uniform(0.4, 1.4)
    thing = cv2.resize(_read_picture(_pick(rng, stock.pictures)), (4, 3), interpolation=cv2.INTER_AREA)
    thing = cv2.resize(thing, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC) * np.float32(rng.uniform(0.1, 1))
    places = np.linspace(-breadth / 2, 1 + breadth / 2, length + 2)[1:-1][:: rng.choice([-1, 1])]
    slant = rng.normal(0, 0.3)
    for frame, place in zip(shot[rng.integers(3, len(shot) - length - 2) :], places, strict=False):
        cover = ((breadth / 2 - np.abs(COLUMNS + slant * (ROWS - 0.3) - place)) * 12).clip(0, 1)[..., None]
        frame += cover * (thing - frame)


def explosions(rng: Generator, shot: Shot, stock: Stock) -> None:
    """A fire bursts out, swells, lights the scene, and dies down in 4 to 20 frames."""
    length = int(rng.integers(4, 21))
    fire = _filmed(rng, [_read_picture(_pick(rng, stock.fires))] * length, 1.5)
    glow, start = _glow(rng, rng.uniform(0.25, 0.7)), rng.integers(3, len(shot) - 6)
    for age, (frame, flames) in enumerate(zip(shot[start:], fire, strict=False)):
        strength = min(2 - 2 * age / length, 1) * rng.uniform(0.7, 1)
        cover = (1.5 * strength * glow ** (1 + 2 / (age + 1))).clip(0, 1)
        frame *= 1 + strength * glow * np.array([1.5, 1, 0.4])
        frame += cover * (1.3 * flames + 40 - frame)


def _fade(rng: Generator, old: Shot, new: Shot) -> tuple[int, Shot]:
    """How many frames of each shot the transition takes up, and its own frames."""
    length, blank = int(rng.integers(3, min(len(old), len(new)) - 5)), rng.choice([0, 0, 255])
    ramp = np.linspace(0, 1, length + 2, dtype=np.float32)[1:-1, None, None, None]
    pause = np.zeros((rng.choice([0, 1, 5, 30]), *old.shape[1:]), np.float32)
    parts = (old[-length:] - blank) * ramp[::-1], pause, (new[:length] - blank) * ramp
    return length, np.concatenate(parts) + blank


def _dissolve(rng: Generator, old: Shot, new: Shot) -> tuple[int, Shot]:
    length = int(rng.integers(4, min(len(old), len(new)) - 4))
    ramp = np.linspace(0, 1, length + 2, dtype=np.float32)[1:-1, None, None, None]
    return length, old[-length:] * (1 - ramp) + new[:length] * ramp


TROUBLES: dict[str, Callable[[Generator, Shot, Stock], None]] = {
    trouble.__name__: trouble for trouble in (flashes, strobes, passing, explosions)
}
TRANSITIONS = {"fades": _fade, "dissolves": _dissolve}
KINDS = ("plain", *TROUBLES, *TRANSITIONS)


def _film(kind: str, stock: Stock, rng: Generator) -> Iterator[tuple[Shot, Shot]]:
    """Each shot but its ends, after the frames that lead into it. Every other cut of a film of transitions is hard."""
    scenes = stock.scenes(rng)
    old, lead_in = next(scenes), np.empty(0)
    for number, new in enumerate(islice(scenes, SHOTS)):
        if kind in TROUBLES:
            TROUBLES[kind](rng, old, stock)
        taken, between = TRANSITIONS[kind](rng, old, new) if kind in TRANSITIONS and number % 2 else (0, [])
        yield lead_in, old[: len(old) - taken]
        old, lead_in = new[taken:], np.asarray(between)


def write_film(path: Path, shots: Iterator[tuple[Shot, Shot]]) -> list[tuple[int, int]]:
    """Returns the first and last frame on which each later shot may be said to begin."""
    transitions, count = [], 0
    with av.open(path, "w") as container:
        options = {"crf": "20", "preset": "ultrafast", "threads": "1"}
        stream = container.add_stream("libx264", 25, options, width=WIDTH, height=HEIGHT)
        for number, (lead_in, shot) in enumerate(shots):
            transitions.append((count, count + len(lead_in)))
            for frame in map(cv2.convertScaleAbs, (*lead_in, *shot)):
                if number < SHOTS // 2:  # black bars and a logo, which outlast every cut
                    frame[:BAR] = frame[-BAR:] = 0
                    cv2.putText(frame, "TV", (WIDTH - 28, BAR + 16), cv2.FONT_HERSHEY_PLAIN, 0.9, (230, 230, 230))
                container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(frame, np.uint8), format="rgb24")))
                count += 1
        container.mux(stream.encode())
    return transitions[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("films", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    arguments.films.mkdir(parents=True, exist_ok=True)
    stock, rng = Stock(arguments.data, tuning=arguments.tuning), np.random.default_rng(arguments.seed)
    cuts = {kind: write_film(arguments.films / f"{kind}.mp4", _film(kind, stock, rng)) for kind in KINDS}
    (arguments.films / "cuts.json").write_text(json.dumps(cuts))


if __name__ == "__main__":
    main()
