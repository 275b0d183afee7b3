"""Measure how the uncalibrated cct_k follows a lamp that moves linearly in mired through a clip.

    python -m scripts.physics.follow_light DATA/test/relit/clips

Clips named warm_* go from 5500 K to 2500 K, and cool_* from 5500 K to 20000 K.
It rewrites its table in docs/physics.md.
"""

import argparse
from pathlib import Path

import numpy as np

from scripts.pages import DOCS, replace_table
from skinseg_cli.config import Config
from skinseg_cli.engine.pipeline import segment_frames
from skinseg_cli.measures.frame_metrics import Measurer
from skinseg_cli.media.source import Source

FIRST_KELVIN = 5500
LAST_KELVIN = {"warm": 2500, "cool": 20000}


def follow(clip: Path, last_kelvin: float) -> tuple[float, float, float]:
    """The share of frames with a reading, and the readings' correlation with the truth and slope, in mired."""
    config = Config()
    measurer = Measurer(config)
    frames = segment_frames(Source(clip), [config])
    read = 1e6 / np.array([measurer.measure(frame, found).cct_k or np.nan for frame, (found,) in frames])
    truth, filled = np.linspace(1e6 / FIRST_KELVIN, 1e6 / last_kelvin, len(read)), np.isfinite(read)
    if filled.sum() < 2:
        return filled.mean(), 0.0, 0.0
    return filled.mean(), np.corrcoef(truth[filled], read[filled])[0, 1], np.polyfit(truth[filled], read[filled], 1)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path)
    arguments = parser.parse_args()

    results = np.array(
        [follow(clip, kelvin) for name, kelvin in LAST_KELVIN.items() for clip in arguments.clips.glob(f"{name}_*")]
    )
    if not len(results):
        parser.error(f"{arguments.clips}: no clips named warm_* or cool_*")
    rows = (
        [title, *map(format, summary(results, axis=0), (".0%", ".3f", ".3f"))]
        for title, summary in (("Median", np.median), ("Least", np.min))
    )
    header = [f"Of {len(results)} clips", "Frames filled", "Correlation", "Slope"]
    replace_table(DOCS / "physics.md", "following", header, rows)


if __name__ == "__main__":
    main()
