import shutil

import numpy as np
import pytest
from PIL import Image

from skinseg_cli.config import Config, load_config
from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.scoring import clip_scoring, sweep
from skinseg_cli.scoring.clip_workers import Workers
from skinseg_cli.scoring.clips import Clip, find_clips
from skinseg_cli.scoring.evaluation import evaluate
from skinseg_cli.scoring.score_names import METRICS
from skinseg_cli.scoring.sweep import make_grid, tune
from skinseg_cli.scoring.tables import tuning_table
from tests.conftest import DEMO, ROOT, ffmpeg, skinseg
from tests.scoring.labelled import add_clip, report, save

PAPER = Config(method="paper", init="prior")


class Formulas(Workers):
    """Stands in for the engine: each clip's path is a function that gives a config's score."""

    def run(self, function, passes):
        assert all(len(each.configs) <= sweep.MOST_PER_PASS for each in passes)
        return [[dict.fromkeys(METRICS, each.clip.path(config)) for config in each.configs] for each in passes]


def tuned(*formulas, **grid):
    clips = [Clip(str(place), formula, {0: "label"}) for place, formula in enumerate(formulas)]
    return tune(clips, PAPER, make_grid(PAPER, **grid), workers=Formulas())


def peak(a_fg, a_bg):
    return lambda config: 2 - abs(config.a_fg - a_fg) - abs(config.a_bg - a_bg)


def test_the_default_sweep_is_that_of_section_7():
    tuning = tuned(peak(0.35, 0.15), peak(0.35, 0.15))
    steps = [step / 20 for step in range(21)]
    tried = [(trial["a_fg"], trial["a_bg"]) for trial in tuning.as_json()["trials"]]
    assert tried == [(step, 0) for step in steps] + [(0.35, step) for step in steps]
    assert (tuning.best.config.a_fg, tuning.best.config.a_bg) == (0.35, 0.15)
    assert tuning.held_out == pytest.approx({"0": 0.9, "1": 0.9})
    assert tuning.worthwhile
    assert "flat" not in tuning_table(tuning)


def test_ties_go_to_the_default_and_a_flat_curve_is_called_flat():
    tuning = tuned(lambda config: 1.5 if config.a_fg < 0.5 else 1.0, step=0.01)
    assert (tuning.best.config.a_fg, tuning.best.config.a_bg) == (0.49, 0.6)
    assert tuning.as_json()["flat"] == {"a_fg": False, "a_bg": True}
    assert "flat: a_bg" in tuning_table(tuning)
    assert tuning.as_json()["held_out"]["gain"] is None


def test_a_gain_that_only_one_clip_sees_does_not_survive_leaving_it_out():
    tuning = tuned(lambda config: 3 * peak(0.2, 0.6)(config), peak(0.9, 0.6))
    assert tuning.best.score("trace") > tuning.defaults.score("trace")
    assert tuning.held_out == pytest.approx({"0": -0.3, "1": -0.6})
    assert "keep the defaults" in tuning_table(tuning)


@pytest.mark.parametrize(("gains", "worthwhile"), [((0.3, 0.11), True), ((0.3, 0.09), False), ((0.004, 0.004), False)])
def test_a_gain_must_be_twice_its_standard_error_and_large_enough_to_matter(gains, worthwhile):
    """The standard error of two is half their difference."""
    formulas = [lambda config, gain=gain: 1 + gain * (config.n == 4) for gain in gains]
    assert tuned(*formulas, sweep="n").worthwhile == worthwhile


def test_static_runs_once_for_all_the_settings_that_it_ignores():
    runs, static = [], Config(method="static")
    clip = Clip("a", lambda config: runs.append(config) or 1.5, {0: "label"})
    tuning = tune([clip], static, make_grid(static), workers=Formulas())
    assert (len(runs), len(tuning.as_json()["trials"]), tuning.best.config) == (1, 42, static)


@pytest.mark.parametrize(
    ("method", "swept", "metric"),
    [("guided", "alpha", "f1"), ("paper", "K", "f1"), ("static", "K", "f1"), ("paper", "alpha", "trace")],
)
def test_only_the_papers_own_sweep_goes_by_the_trace(method, swept, metric):
    config, clips = Config(method=method), [Clip("a", lambda config: 1.0, {0: "label"})]
    assert tune(clips, config, make_grid(config, swept), workers=Formulas()).metric == metric


def test_grids():
    assert make_grid(PAPER, step=0.3)["a_fg"] == [0, 0.3, 0.6, 0.9, 1]
    assert make_grid(PAPER, "n", values=[30.0, 10.0, 10.0]) == {"n": [10, 30]}
    assert make_grid(Config(K=0.16), "K")["K"][::4] == [0.01, 0.04, 0.16, 0.64, 2.56]


@pytest.mark.parametrize(
    "options",
    [
        {"step": 0},
        {"step": float("nan")},
        {"step": 0.1, "sweep": "K"},
        {"values": [1.5]},
        {"values": [float("nan")], "sweep": "K"},
        {"values": [7.5], "sweep": "n"},
    ],
)
def test_bad_grids_are_refused(options):
    with pytest.raises(UsageError):
        make_grid(PAPER, **options)


def test_a_pass_serves_every_setting_and_stops_at_the_last_label(tmp_path, monkeypatch):
    add_clip(tmp_path, "a", labelled=(1, 3))
    segment_frames, seen = clip_scoring.segment_frames, []

    def watched(source, configs):
        for frame, results in segment_frames(source, configs):
            seen.append(frame.number)
            yield frame, results

    monkeypatch.setattr(clip_scoring, "segment_frames", watched)
    tune(find_clips([tmp_path]), PAPER, make_grid(PAPER, step=0.25), workers=Workers(1))
    assert seen == [0, 1, 2, 3] * 2


@pytest.mark.parametrize(("number", "message"), [(3, "cannot be tuned"), (10, "10.png: .* no such frame")])
def test_labels_that_cannot_be_tuned_on_are_refused(tmp_path, number, message):
    add_clip(tmp_path, "a", labelled=())
    save(tmp_path / "labels" / "a" / f"{number}.png", np.zeros((64, 96)))
    with pytest.raises(SkinsegError, match=message):
        tune(find_clips([tmp_path]), PAPER, {"n": [5]})


def test_the_tuned_file_gives_the_same_figure_from_anywhere_and_workers_change_nothing(tmp_path):
    (tmp_path / "clips").mkdir()
    for name, first in [("early", 4), ("late", 55)]:
        ffmpeg("-i", DEMO, "-vf", f"trim=start_frame={first}", "-frames:v", 18, tmp_path / "clips" / f"{name}.mp4")
        label = Image.open(ROOT / "tests" / "data" / "demo_labels" / "demo" / f"{first + 17:06}.png")
        save(tmp_path / "labels" / name / "17.png", label)
    shutil.copy(DEMO.with_name("prior.npz"), tmp_path / "my: prior.npz")
    (tmp_path / "start.yaml").write_text("method: paper\ninit: prior\nn: 6\nprior: 'my: prior.npz'\n")
    arguments = ("tune-alpha", ".", "-c", "start.yaml", "--step", "0.5")

    outputs = ("-o", "out/tuned.yaml", "--plots", "out", "--fail-under", "trace=2")
    found = report(*arguments, "-j2", *outputs, status=1, cwd=tmp_path)
    assert len({trial["trace"] for trial in found["trials"]}) > 2
    assert found["best"]["trace"] == max(trial["trace"] for trial in found["trials"])
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a_bg.png", "a_fg.png", "tuned.yaml"]
    assert report(*arguments, "-j1", cwd=tmp_path) == found

    config = load_config(tmp_path / "out" / "tuned.yaml")
    assert evaluate(find_clips([tmp_path]), config).scores.mean["trace"] == found["best"]["trace"]
    assert "an input" in skinseg(*arguments, "-o", "start.yaml", "--force", status=2, cwd=tmp_path).stderr
