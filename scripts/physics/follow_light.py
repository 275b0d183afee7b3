"""Measure how the uncalibrated cct_k follows a lamp that moves linearly in mired through a clip.

Clips named warm_* go from 5500 K to 2500 K, and cool_* from 5500 K to 20000 K.
"""

import argparse
from pathlib import Path

import numpy as np

from skinseg_cli.config import Config
from skinseg_cli.engine.metrics import Measurer
from skinseg_cli.engine.run import segment_frames
from skinseg_cli.video.source import Source

FIRST_KELVIN = 5500
LAST_KELVIN = {"warm": 2500, "cool": 20000}


def follow(clip: Path, last_kelvin: float, config: Config) -> tuple[float, float, float]:
    """The share of frames with a reading, and the readings' correlation with the truth and slope, in mired."""
    measurer = Measurer(config)
    frames = segment_frames(Source(clip), [config])
    read = 1e6 / np.array([measurer.measure(frame, found).cct_k or np.nan for frame, (found,) in frames])
    truth, filled = np.linspace(1e6 / FIRST_KELVIN, 1e6 / last_kelvin, len(read)), np.isfinite(read)
    if filled.sum() < 2:
        return filled.mean(), 0.0, 0.0
    return filled.mean(), np.corrcoef(truth[filled], read[filled])[0, 1], np.polyfit(truth[filled], read[filled], 1)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--method", choices=["guided", "paper", "static"], default="guided")
    arguments = parser.parse_args()

    results = {
        clip.stem: follow(clip, kelvin, Config(method=arguments.method))
        for name, kelvin in LAST_KELVIN.items()
        for clip in sorted(arguments.clips.glob(f"{name}_*"))
    }
    if not results:
        parser.error(f"{arguments.clips}: no clips named warm_* or cool_*")
    table = np.array(list(results.values()))
    results["all frames; the median clip"] = (table[:, 0].mean(), *np.median(table[:, 1:], axis=0))
    print("| Clip | Filled | Correlation | Slope |\n|---|---|---|---|")
    for name, (filled, correlation, slope) in results.items():
        print(f"| {name} | {filled:.0%} | {correlation:.3f} | {slope:.3f} |")


if __name__ == "__main__":
    main()
