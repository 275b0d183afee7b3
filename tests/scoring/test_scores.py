import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from skinseg_cli.scoring.counts import Counts
from skinseg_cli.scoring.plot_data import EvenSample, colour_errors
from skinseg_cli.scoring.score_names import METRICS
from skinseg_cli.scoring.scores import ClipScore, FrameScore, Scores
from skinseg_cli.scoring.tables import scores_table


def clip(*frames, name="clip", ages=None):
    ages = ages or [None] * len(frames)
    return ClipScore(name, 10, [FrameScore(n, Counts(*f), None, ages[n]) for n, f in enumerate(frames)])


@given(
    arrays(np.uint8, 30, elements=st.sampled_from([0, 255])),
    arrays(np.uint8, 30, elements=st.sampled_from([0, 128, 255])),
)
def test_counts_are_those_of_a_loop_and_no_ratio_is_out_of_range(mask, label):
    pairs = list(zip(label, mask, strict=True))
    counts = Counts.of(mask, label)
    assert counts == tuple(pairs.count(pair) for pair in [(255, 255), (255, 0), (0, 255), (0, 0)])
    for name in METRICS:
        value = getattr(counts, name)
        assert value is None or 0 <= value <= (2 if name == "trace" else 1)


def test_rates_are_means_over_frames_and_f1_pools_the_pixels():
    figures = clip((8, 2, 10, 80), (30, 30, 0, 40)).figures
    assert (figures["skin_rate"], figures["skin_rate_std"]) == pytest.approx((0.65, 0.15))
    assert figures["background_rate"] == pytest.approx((8 / 9 + 1) / 2)
    assert (figures["trace"], figures["trace_std"]) == pytest.approx((1.594444, 0.094444), abs=1e-6)
    pooled = [figures[name] for name in ("precision", "recall", "f1", "iou")]
    assert pooled == pytest.approx([38 / 48, 38 / 70, 76 / 118, 38 / 80])


def test_a_frame_that_lacks_a_class_earns_nothing_but_its_mistakes_count():
    plain = clip((5, 5, 10, 80)).figures
    assert clip((5, 5, 10, 80), (0, 0, 0, 100), (0, 0, 0, 0)).figures == plain
    assert clip((5, 5, 10, 80), (100, 0, 0, 0)).figures["trace"] == plain["trace"]
    assert clip((5, 5, 10, 80), (0, 0, 25, 75)).figures["f1"] == 10 / 50


def test_a_skinless_clip_stays_out_of_the_mean_whatever_is_marked_and_an_empty_mask_scores_nothing():
    for skinless in ((0, 0, 0, 100), (0, 0, 50, 50)):
        assert Scores("m", [clip((5, 5, 5, 85)), clip(skinless)]).mean["f1"] == 0.5
    empty = clip((0, 10, 0, 90)).figures
    assert (empty["precision"], empty["f1"], empty["trace"]) == (0, 0, 1)


def test_wins_leave_out_clips_without_the_figure():
    good, bad, skinless = clip((9, 1, 0, 9)), clip((1, 9, 0, 9)), clip((0, 0, 1, 9))
    ours, theirs = Scores("a", [good, good, good, bad, skinless]), Scores("b", [bad, bad, good, good, skinless])
    assert ours.wins(theirs, "trace") == (2, 1, 1)


def test_f1_by_distance_from_the_key_frame():
    scores = Scores(
        "m", [clip((1, 0, 0, 1), (1, 1, 1, 1), (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1), ages=[0, 3, 4, 40, 1])]
    )
    assert scores.by_key_age == [(0, 0, 1, 1.0), (3, 4, 2, 0.75), (17, None, 1, 0.0)]
    assert ["3", "to", "4", "2", "0.750"] in [line.split() for line in scores_table(scores).splitlines()]


def test_names_cannot_break_the_table():
    names = ["a\nb\x1b[31m", "顔顔", "four", "\udcff"]
    lines = scores_table(Scores("m", [clip((1, 1, 1, 1), name=name) for name in names])).encode().decode().splitlines()
    assert [line.split()[0] for line in lines[2:6]] == [r"a\nb\x1b[31m", "顔顔", "four", r"\udcff"]
    assert lines[3].replace("顔顔", "four") == lines[4]


@given(st.integers(1, 500))
def test_thinning_is_even_and_bounded(length):
    sample = EvenSample(8)
    for number in range(length):
        sample.offer(number, object)
    kept = list(sample.items)
    assert min(length, 4) <= len(kept) <= 8
    assert kept == list(range(0, length, kept[1] if length > 1 else 1))


def test_errors_are_red_and_blue_and_dont_care_is_left_alone():
    mask, label = np.uint8([[255, 0, 255, 0]]), np.uint8([[0, 255, 128, 0]])
    false, missed, ignored, background = colour_errors(np.full((1, 4, 3), 255, np.uint8), mask, label)[0]
    assert (false.argmax(), missed.argmax()) == (0, 2)
    assert len({*ignored, *background}) == 1
