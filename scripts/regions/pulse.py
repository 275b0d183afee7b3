"""Clips of two talking faces, each with a known pulse, and how clearly a trace carries it."""

import itertools
import subprocess
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from scripts.benchmarks.footage import FFMPEG

RATE, FRAMES, SIDE = 30, 600, 320
BEATS = (66, 87)  # a minute, on the left and on the right
PULSE = 0.6 * np.array([0.43, 1, 0.69], np.float32)  # levels of R, G and B
NOISE = 2.0  # levels, without which rounding would swallow the pulse
PAIRS = (
    ("real/clips/news_red_studio.mp4", "wild/clips/dark_southasian_backlit.mp4"),
    ("wild/clips/webcam_eastasian_glasses.mp4", "real/clips/carphone.mp4"),
    ("wild/clips/old_southasian_woman.mp4", "wild/clips/beard_tan_wallpaper.mp4"),
)
_WINDOW = 48  # frames: the 1.6 seconds of POS
_NEAR = 6  # beats a minute to either side of the rate, which count as signal


def side_by_side(path: Path, sources: list[Path], *, pulse: bool = True) -> Path:
    """Each half is one source's middle square, played to and fro. All of it has the pulse, to favour no mask."""
    if path.exists():
        return path
    random, draft = np.random.default_rng(0), path.with_stem("partial")
    noise = random.normal(0.5, NOISE, (SIDE + FRAMES, 2 * SIDE, 3)).astype(np.float32)
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{2 * SIDE}x{SIDE}", "-r", str(RATE), "-i", "-"]
    with subprocess.Popen(
        [*FFMPEG, *raw, "-c:v", "rawvideo", "-pix_fmt", "bgr24", draft], stdin=subprocess.PIPE
    ) as encoder:
        assert encoder.stdin
        for frame, *halves in zip(range(FRAMES), *map(_to_and_fro, sources), strict=False):
            phases = np.sin(2 * np.pi * np.array(BEATS, np.float32) / 60 * frame / RATE) * pulse
            lit = np.hstack([half + phase * PULSE for half, phase in zip(halves, phases, strict=True)])
            lit += noise[random.permutation(len(noise))[:SIDE]]
            encoder.stdin.write(lit.clip(0, 255).astype(np.uint8).tobytes())
    return draft.rename(path)


def _to_and_fro(source: Path) -> Iterator[np.ndarray]:
    squares = []
    with av.open(source) as container:
        for frame in container.decode(video=0):
            side = min(frame.width, frame.height)
            square = frame.to_ndarray(format="rgb24")[:side, (frame.width - side) // 2 :][:, :side]
            squares.append(cv2.resize(square, (SIDE, SIDE), interpolation=cv2.INTER_AREA))
    return itertools.cycle(squares + squares[-2:0:-1])


def spectrum(means: dict[int, tuple[float, ...]]) -> tuple[np.ndarray, np.ndarray]:
    """Beats a minute and their power, by POS (Wang, den Brinker, Stuijk and de Haan 2017), from RGB by frame."""
    rgb = np.array([np.interp(range(FRAMES), list(means), channel) for channel in zip(*means.values(), strict=True)])
    trace = np.zeros(FRAMES)
    for start in range(FRAMES - _WINDOW + 1):
        window = rgb[:, start : start + _WINDOW]
        first, second = np.array([[0, 1, -1], [-2, 1, 1]]) @ (window / window.mean(1, keepdims=True))
        part = first + first.std() / second.std() * second
        trace[start : start + _WINDOW] += part - part.mean()
    power = np.abs(np.fft.rfft(trace * np.hanning(FRAMES), 16 * FRAMES)) ** 2
    beats = 60 * np.fft.rfftfreq(16 * FRAMES, 1 / RATE)
    human = (beats >= 42) & (beats <= 240)
    return beats[human], power[human]


def decibels(beats: np.ndarray, power: np.ndarray, rate: float) -> float:
    """The signal-to-noise ratio of a pulse at that rate."""
    near = np.abs(beats - rate) < _NEAR
    return 10 * np.log10(power[near].sum() / power[~near].sum())
