"""Writing the settings that a sweep chose as a config file."""

import os
from pathlib import Path

import yaml
from msgspec.structs import asdict

from skinseg_cli.scoring.score_names import TITLES
from skinseg_cli.scoring.sweep_results import Tuning
from skinseg_cli.staging import staged


def write_tuned(path: Path, tuning: Tuning) -> None:
    """Every setting in force, so that the file alone gives the same figure."""
    best = tuning.best
    settings = {key: value for key, value in asdict(best.config).items() if value is not None}
    for key, file in best.config.named_files().items():  # a config names other files from its own folder
        settings[key] = os.path.relpath(file.resolve(), path.parent.resolve())
    heading = f"# From skinseg tune-alpha: mean {TITLES[tuning.metric]} {best.score(tuning.metric):.4f}\n"
    with staged(path) as draft:
        draft.write_text(heading + yaml.safe_dump(settings, sort_keys=False, allow_unicode=True), encoding="utf-8")
