"""The prior: what colours skin and background have in photographs at large (Sigal 2004, section 4.1)."""

import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from skinseg_cli.errors import SkinsegError

BINS = 32
FORMAT_VERSION = 1
MAX_BYTES = 1024 * 1024  # packed or unpacked; a prior takes a quarter of this
BUNDLED = Path(__file__).parents[1] / "data" / "prior.npz"


@dataclass(frozen=True, eq=False)
class Prior:
    """P(rgb|fg) and P(rgb|bg), each (32, 32, 32) float32 indexed [r >> 3, g >> 3, b >> 3] and summing to one."""

    skin: np.ndarray
    background: np.ndarray
    K: float  # eq. 1: the posterior odds above which a colour is skin
    p_fg: float  # eq. 3: the share of all pixels that are skin


def save_prior(prior: Prior, path: Path) -> None:
    """Write a NumPy archive of plain arrays."""
    with path.open("wb") as file:
        np.savez_compressed(
            file, version=FORMAT_VERSION, skin=prior.skin, background=prior.background, K=prior.K, p_fg=prior.p_fg
        )


def load_prior(path: Path | str | None = None) -> Prior:
    """Read and check a prior; without a path, the bundled one."""
    return _bundled() if path is None else _read(Path(path))


@cache
def _bundled() -> Prior:
    return _read(BUNDLED)


def _read(path: Path) -> Prior:
    try:
        _check_size(path)
        with np.load(path, allow_pickle=False) as arrays:
            if (version := int(arrays["version"])) != FORMAT_VERSION:
                raise SkinsegError(f"{path}: a prior of format {version}; this skinseg reads format {FORMAT_VERSION}")
            skin, background = (_density(arrays[name], f"{path}: {name}") for name in ("skin", "background"))
            prior = Prior(skin, background, float(arrays["K"]), float(arrays["p_fg"]))
    except OSError as error:
        raise SkinsegError(f"{path}: {error.strerror or error}") from error
    except SkinsegError:
        raise
    except Exception as error:  # zipfile, zlib and NumPy raise a dozen kinds between them
        raise SkinsegError(f"{path}: damaged, or not a prior that train-prior wrote") from error
    if not 0 < prior.K < np.inf:
        raise SkinsegError(f"{path}: K is {prior.K}; expected a number above 0")
    if not 0 < prior.p_fg < 1:
        raise SkinsegError(f"{path}: p_fg is {prior.p_fg}; expected a share between 0 and 1")
    return prior


def _check_size(path: Path) -> None:
    """Refuse, before unpacking anything, a file that is or would grow too large."""
    too_large = SkinsegError(f"{path}: larger than the limit of {MAX_BYTES // 1024} KB for a prior")
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    if not path.is_file():  # a named pipe would block for ever
        raise SkinsegError(f"{path}: not a regular file")
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_BYTES:
        raise too_large
    if any(member.compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED} for member in members):
        raise zipfile.BadZipFile("zipfile holds only these two methods to the sizes that they declare")


def _density(histogram: np.ndarray, name: str) -> np.ndarray:
    if np.shape(histogram) != (BINS,) * 3 or histogram.dtype.kind not in "fiu":
        raise SkinsegError(f"{name} is not a {BINS}×{BINS}×{BINS} array of numbers")
    if not (histogram.min() >= 0 and abs(histogram.sum(dtype=np.float64) - 1) < 1e-3):
        raise SkinsegError(f"{name} is not a density: its bins must be 0 or more and sum to 1")
    density = np.ascontiguousarray(histogram, np.float32)
    density.flags.writeable = False  # every method shares the bundled one
    return density
