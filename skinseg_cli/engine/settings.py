"""A config whose parts agree, and whose files can be read."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from skinseg_cli.config import Config, load_config
from skinseg_cli.errors import UsageError

# By name, because a dry run or a finished batch need not wait for Numba and onnxruntime to load.
_READERS = {
    "init": "skinseg_cli.media.labels:read_label",
    "prior": "skinseg_cli.colour.prior:load_prior",
    "calibration": "skinseg_cli.physics.calibration:load_calibration",
    "network": "skinseg_cli.guide.network:load_network",
}


def checked_config(path: Path | None = None, **flags: Any) -> Config:
    """Load the settings, and try each file they name, so that a bad one fails once and not once for every video."""
    config = load_config(path, **flags)
    if config.init_mask and config.method == "static":
        raise UsageError(f"init is {config.init}, but the static method has no tracker to start from a mask")
    for key, file in config.named_files().items():
        resolve_name(_READERS[key])(file)
    return config
