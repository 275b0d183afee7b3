"""A fingerprint changes with what decides its output, and with nothing else."""

import shutil
from dataclasses import replace

import msgspec
import numpy as np
import onnx
import pytest
from conftest import DEMO, moving_patch

from skinseg_cli import Segmenter
from skinseg_cli.batch import fingerprint
from skinseg_cli.batch.job import Job
from skinseg_cli.colour.prior import BUNDLED, load_prior, save_prior
from skinseg_cli.config import BUNDLED_NETWORK, Config
from skinseg_cli.media.source import Source
from skinseg_cli.outputs.catalogue import OUTPUTS
from skinseg_cli.records import MaskOptions, Only, Roi

ALL = {output.name for output in OUTPUTS}
OTHER_VALUES = {"a_fg": 0.1, "a_bg": 0.1, "locus": True, "quality": "fast", "key_interval": 3, "min_region": 0.4}


def tags(source=None, options=None, **settings):
    job = Job(source or Source(DEMO), dict.fromkeys(OUTPUTS), Config(**settings), options or MaskOptions())
    return {output.name: tag for output, tag in fingerprint.fingerprints(job).items()}


def differing(first, second):
    return {name for name in first if first[name] != second[name]}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"method": "paper"}, ALL),
        ({"K": 0.5}, ALL),
        ({"quality": "best"}, ALL),
        ({"source": Source(DEMO, end=5)}, ALL),
        ({"options": MaskOptions(roi=Roi(0, 0, 9, 9))}, ALL),
        ({"options": MaskOptions(soft=True, feather=2)}, {"masks"}),
        ({"options": MaskOptions(grow=2)}, ALL),
        ({"options": MaskOptions(only=Only.parse("face"))}, ALL),
        ({"options": MaskOptions(regions=True)}, {"overlay"}),
        ({"calibration": __file__}, {"metrics", "shots", "report"}),
        ({"source": Source(DEMO, start=0)}, set()),
        ({"init": "prior"}, set()),
        ({"K": load_prior().K, "locus": Config().uses_locus, **Config().preset._asdict()}, set()),
    ],
)
def test_which_outputs_a_change_bears_on(change, expected):
    assert differing(tags(), tags(**change)) == expected


@pytest.mark.parametrize("method", [{"method": "static"}, {"method": "paper", "init": "prior"}])
@pytest.mark.parametrize("key", OTHER_VALUES)
def test_a_key_is_left_out_only_where_the_method_ignores_it(method, key):
    ignored = key in {"quality", "key_interval"} or (method["method"] == "static" and key != "min_region")
    changed = method | {key: OTHER_VALUES[key]}
    if key == "locus":
        changed["locus"] = not Config(**method).uses_locus
    assert differing(tags(**method), tags(**changed)) == (set() if ignored else ALL)
    if ignored:
        first, second = Segmenter(**method, light=False), Segmenter(**changed, light=False)
        for picture in moving_patch(4)[0]:
            assert np.array_equal(first.segment(picture).mask, second.segment(picture).mask)


def test_other_weights_bear_only_on_the_methods_that_run_them(monkeypatch):
    methods = [{}, {"method": "paper"}, {"method": "paper", "init": "prior"}, {"method": "static"}]
    before = [tags(**method) for method in methods]
    monkeypatch.setattr("skinseg_cli.config.BUNDLED_NETWORK", DEMO)
    assert [differing(old, tags(**method)) for old, method in zip(before, methods, strict=True)] == [
        ALL,
        ALL,
        set(),
        set(),
    ]


def test_weights_count_where_the_model_keeps_them_in_another_file(tmp_path):
    model, weights = tmp_path / "guide.onnx", tmp_path / "weights.bin"
    onnx.save(onnx.load(BUNDLED_NETWORK), model, save_as_external_data=True, location=weights.name)
    before = tags(network=str(model))
    weights.write_bytes(weights.read_bytes()[::-1])
    assert differing(before, tags(network=str(model))) == ALL


def test_a_prior_counts_by_its_bytes_whether_bundled_or_not(tmp_path, monkeypatch):
    before, path = tags(), shutil.copy(BUNDLED, tmp_path / "prior.npz")
    assert tags(prior=str(path)) == before
    save_prior(replace(load_prior(), p_fg=0.5), path)
    assert differing(before, tags(prior=str(path))) == ALL
    monkeypatch.setattr(fingerprint, "BUNDLED", path)
    assert differing(before, tags()) == ALL


def test_a_new_key_counts_only_away_from_its_default(monkeypatch):
    before = tags()
    later = msgspec.defstruct("Later", [("novelty", int, 1)], bases=(Config,), kw_only=True)
    monkeypatch.setattr(fingerprint, "Config", later)
    monkeypatch.setitem(globals(), "Config", later)
    assert tags() == before
    assert differing(before, tags(novelty=2)) == ALL


def test_the_same_pictures_under_other_numbers_are_another_source(tmp_path):
    source = Source(tmp_path / "plate.%d.png")
    (tmp_path / "plate.1.png").touch()
    before = tags(source)
    (tmp_path / "plate.1.png").rename(tmp_path / "plate.2.png")
    assert differing(before, tags(source)) == ALL
