"""The shots file, and the shots and confidence in --json."""

import json
from fractions import Fraction
from statistics import fmean, median_high
from types import SimpleNamespace

import pytest
from conftest import skinseg, write_clip

from skinseg_cli.batch.resume import complete
from skinseg_cli.measures.columns import measure
from skinseg_cli.measures.shots import Shot, ShotRow
from skinseg_cli.media.info import VideoInfo
from skinseg_cli.records import Frame, Kind
from tests.batch.engine_support import STATIC, plan, rows
from tests.outputs.films import three_shots


def shot_row(info, numbers, regions=None):
    """`regions` has, for each frame, the kind and height of each."""
    frames = [Frame(None, number, number, 1, info.time_base) for number in numbers]
    shot, metrics = Shot(0, info, frames[0]), SimpleNamespace(skin_fraction=0, confidence=1, cct_k=None)
    for index, frame in enumerate(frames):
        found = regions and [SimpleNamespace(kind=kind, bbox=(0, 0, 9, height)) for kind, height in regions[index]]
        shot.add(SimpleNamespace(frame=frame, metrics=metrics, regions=found))
    return measure(ShotRow, shot)


def test_each_row_sums_up_its_frames_rows(tmp_path):
    clip = write_clip(tmp_path / "in.mp4", three_shots())
    outputs = ("--shots", tmp_path / "s.csv", "--metrics", tmp_path / "m.csv")
    (video,) = json.loads(skinseg("segment", clip, *STATIC, "--start", 2, *outputs, "--json").stdout)["videos"]
    shots, frames = rows(tmp_path / "s.csv"), rows(tmp_path / "m.csv")
    assert [[shot[key] for key in ("shot", "first_frame", "last_frame", "last_timecode")] for shot in shots] == [
        ["0", "2", "11", "00:00:00:11"],
        ["1", "12", "23", "00:00:00:23"],
        ["2", "24", "35", "00:00:01:10"],
    ]
    for shot in shots:
        own = frames[int(shot["first_frame"]) - 2 : int(shot["last_frame"]) - 1]
        skin, confidence = ([float(row[key]) for row in own] for key in ("skin_fraction", "confidence"))
        expected = {"frames": len(own), "mean_skin_fraction": fmean(skin), "peak_skin_fraction": max(skin)}
        expected |= {"mean_confidence": fmean(confidence), "lowest_confidence": min(confidence)}
        assert {key: float(shot[key]) for key in expected} == pytest.approx(expected, abs=1e-4)
        assert (shot["first_time_s"], shot["last_time_s"]) == (own[0]["time_s"], own[-1]["time_s"])
        kelvins = [int(row["cct_k"]) for row in own if row["cct_k"]]
        assert shot["cct_k"] == (str(median_high(kelvins)) if kelvins else "")
        assert shot["faces"] == shot["hands"] == shot["face_height"] == ""
    assert [bool(shot["cct_k"]) for shot in shots] == [True, False, True]
    confidence = [float(row["confidence"]) for row in frames]
    totals = video["shots"], video["confidence"], video["lowest_confidence"]
    assert totals == pytest.approx((3, fmean(confidence), min(confidence)), abs=1e-4)


def test_the_usual_faces_and_hands_and_the_largest_face_ignore_a_stray_frame():
    usual = [(Kind.FACE, 20), (Kind.FACE, 50), (Kind.HAND, 90), (Kind.BODY, 99)]
    row = shot_row(VideoInfo(300, 200), range(5), [usual, [], usual, [(Kind.FACE, 200)] * 5, usual])
    assert (row.faces, row.hands, row.face_height) == (2, 1, 0.25)


@pytest.mark.parametrize(
    ("info", "expected"),
    [
        (VideoInfo(9, 9, timecode="01:00:00:00"), ("01:00:00:00", "01:01:12:00")),
        (VideoInfo(9, 9, rate=Fraction(30000, 1001), timecode="01:00:00;00"), ("01:00:00;00", "01:01:00;02")),
        (VideoInfo(9, 9, time_base=Fraction(1, 50), origin=Fraction(-2)), ("00:00:02:00", "00:00:38:00")),
    ],
)
def test_timecodes_are_the_sources_own_or_else_a_players_clock(info, expected):
    row = shot_row(info, [0, 1800])
    assert (row.first_timecode, row.last_timecode) == expected


@pytest.mark.parametrize("kind", ["metrics", "shots", "report"])
def test_a_skipped_video_gives_the_totals_that_it_gave_when_written(tmp_path, kind):
    write_clip(tmp_path / "in" / "a.mp4", three_shots()[5:])
    (job,) = plan(tmp_path / "in", **{kind: tmp_path / "out"}).jobs
    written, skipped = complete(job, count=True), complete(job, count=True)
    assert (written.status, skipped.status, skipped.totals.frames, skipped.totals.shots) == (
        "written",
        "skipped",
        31,
        3,
    )
    assert skipped.totals.confidence == pytest.approx(written.totals.confidence, abs=1e-4)
    assert skipped.totals.lowest_confidence == pytest.approx(written.totals.lowest_confidence, abs=1e-4)
