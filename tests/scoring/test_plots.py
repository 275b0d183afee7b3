import numpy as np
import pytest

from skinseg_cli.config import Config
from skinseg_cli.scoring.clips import find_clips
from skinseg_cli.scoring.evaluation import evaluate
from skinseg_cli.scoring.plot_folder import draw_plots
from skinseg_cli.scoring.plots import plot_curve
from skinseg_cli.scoring.sweep import tune
from tests.conftest import write_clip
from tests.scoring.labelled import add_clip, save

PAPER = Config(method="paper", init="prior")


def test_the_worst_frames_come_first(tmp_path):
    masks = add_clip(tmp_path, "a", labelled=())
    for number, shift in enumerate([0, 12, 4, 20, 0, 8]):
        save(tmp_path / "labels" / "a" / f"{number}.png", np.roll(masks[number], shift, axis=1))
    (plot_data,) = evaluate(find_clips([tmp_path]), Config(method="static"), keep_plot_data=True).plot_data
    assert [frame.number for frame in plot_data.worst] == [3, 1, 5, 2]


def test_a_clip_with_nothing_marked_and_no_skin_labelled(tmp_path):
    write_clip(tmp_path / "clips" / "black.mp4", np.zeros((2, 64, 96, 3), np.uint8))
    save(tmp_path / "labels" / "black" / "1.png", np.zeros((64, 96)))
    draw_plots(tmp_path, evaluate(find_clips([tmp_path]), PAPER, keep_plot_data=True))
    assert sorted(path.name for path in (tmp_path / "black").iterdir()) == ["colours.png", "worst.png"]


@pytest.mark.parametrize("grid", [{"K": [0.1]}, {"K": [0.1, 1.0]}, {"a_fg": [0.0]}])
def test_a_sweep_with_one_point_or_no_rates(tmp_path, grid):
    add_clip(tmp_path, "a", labelled=())
    save(tmp_path / "labels" / "a" / "1.png", np.full((64, 96), 255))
    plot_curve(tmp_path / "curve.png", tune(find_clips([tmp_path]), PAPER, grid, "f1").curves[0])
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
