"""The prior's file format, and the bundled prior."""

import io
import os
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.colour.prior import BUNDLED, Prior, load_prior, save_prior
from skinseg_cli.errors import SkinsegError

FLAT = np.full((32, 32, 32), 32.0**-3, np.float32)
FIELDS = {"version": 1, "skin": FLAT, "background": FLAT, "K": 0.5, "p_fg": 0.1}


def test_the_bundled_prior_meets_the_papers_rule_at_the_papers_threshold():
    prior = load_prior()
    assert (prior.K, prior.p_fg) == (0.0673, 0.09)
    marked = prior.skin * prior.p_fg > prior.K * prior.background * (1 - prior.p_fg)
    assert prior.skin[marked].sum() >= 0.85
    assert prior.background[marked].sum() < 0.25
    assert marked[200 >> 3, 140 >> 3, 115 >> 3]
    assert not marked[115 >> 3, 140 >> 3, 200 >> 3]


def test_a_saved_prior_comes_back_under_any_name(tmp_path):
    skin = np.random.default_rng(0).dirichlet(np.ones(32**3)).reshape(FLAT.shape).astype(np.float32)
    save_prior(Prior(skin, FLAT, 0.25, 0.125), tmp_path / "mine")
    prior = load_prior(tmp_path / "mine")
    assert np.array_equal(prior.skin, skin)
    assert np.array_equal(prior.background, FLAT)
    assert (prior.K, prior.p_fg) == (0.25, 0.125)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format 2"),
        ({"version": np.inf}, "damaged"),
        ({"skin": FLAT[:16]}, "skin is not a 32×32×32"),
        ({"skin": FLAT * np.nan}, "skin is not a density"),
        ({"background": FLAT * 2}, "background is not a density"),
        ({"K": 0}, "K is 0"),
        ({"K": np.nan}, "K is nan"),
        ({"K": [1, 2]}, "damaged"),
        ({"p_fg": 1}, "p_fg is 1"),
        ({"skin": np.array([{}], object)}, "damaged"),  # needs pickle
        ({"padding": np.zeros(2**21, np.uint8)}, "larger than the limit"),  # packs into 2 KB
    ],
)
def test_wrong_contents_are_named(tmp_path, change, message):
    np.savez_compressed(tmp_path / "bad.npz", **FIELDS | change)
    with pytest.raises(SkinsegError, match=rf"bad\.npz: .*{message}"):
        load_prior(tmp_path / "bad.npz")


def test_an_array_that_claims_a_huge_shape_is_refused(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (10**5,) * 3})
    with zipfile.ZipFile(tmp_path / "bad.npz", "w") as archive:
        archive.writestr("version.npy", header.getvalue())
    with pytest.raises(SkinsegError, match="damaged"):
        load_prior(tmp_path / "bad.npz")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.touch(), "damaged"),
        (lambda path: path.mkdir(), "not a regular file"),
        (os.mkfifo, "not a regular file"),
        (lambda path: path.write_bytes(bytes(2**20 + 1)), "larger than the limit"),
        (lambda path: path.write_bytes(BUNDLED.read_bytes()[:-100]), "damaged"),
    ],
)
def test_other_files_are_named(tmp_path, make, message):
    make(tmp_path / "bad.npz")
    with pytest.raises(SkinsegError, match=rf"bad\.npz: .*{message}"):
        load_prior(tmp_path / "bad.npz")


@given(st.integers(-400, 400), st.integers(1, 255))
def test_a_changed_byte_is_harmless_or_refused(tmp_path, place, change):
    content = bytearray(BUNDLED.read_bytes())
    content[place] ^= change
    (tmp_path / "bad.npz").write_bytes(content)
    try:
        prior = load_prior(tmp_path / "bad.npz")
    except SkinsegError:
        return
    assert np.array_equal(prior.skin, load_prior().skin)
    assert prior.K == load_prior().K
