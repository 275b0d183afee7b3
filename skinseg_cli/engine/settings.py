"""A config whose parts agree, and whose files can be read."""

from pathlib import Path
from typing import Any

from skinseg_cli.config import Config, load_config
from skinseg_cli.errors import UsageError


def checked_config(path: Path | None = None, **flags: Any) -> Config:
    """Load the settings, and try each file they name, so that a bad one fails once and not once for every video."""
    config = load_config(path, **flags)
    if config.init_mask:
        from skinseg_cli.media.labels import read_label

        if config.method == "static":
            raise UsageError(f"init is {config.init}, but the static method has no tracker to start from a mask")
        read_label(config.init_mask)
    if config.prior:
        from skinseg_cli.colour.prior import load_prior

        load_prior(Path(config.prior))
    if config.calibration:
        from skinseg_cli.physics.calibration import load_calibration

        load_calibration(Path(config.calibration))
    return config


def named_files(config: Config) -> dict[str, Path]:
    """The settings that name a file."""
    names = {"init": config.init_mask, "prior": config.prior, "calibration": config.calibration}
    return {key: Path(name) for key, name in names.items() if name}
