"""Timestamps are the source's own unless absent or out of order, and ranges are exact to the frame."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.media.read.decoding import Decoded
from skinseg_cli.media.read.timeline import Timeline
from skinseg_cli.media.source import PIPE, Source, parse_position, parse_rate
from tests.conftest import ffmpeg
from tests.media.video_tools import H264, MPEG2, ffmpeg_times, frames_of, luma, pattern, read, times

UNEVEN = ("-vf", "select='lt(n,9)+gt(n,14)*not(mod(n,3))'", "-fps_mode", "vfr")


def place(stamps, step=10):
    return list(Timeline((Decoded(None, stamp, 0) for stamp in stamps), step))


@pytest.mark.parametrize(
    ("stamps", "expected"),
    [
        ([500, 510, 900, 901], [500, 510, 900, 901]),
        ([None, None, None], [0, 10, 20]),
        ([0, 0, 0, 0], [0, 10, 20, 30]),
        ([0, 10, None, 30, None], [0, 10, 20, 30, 40]),
        ([None, 510, 520], [500, 510, 520]),
        ([0, 10, 10, 10, 40], [0, 10, 20, 30, 40]),
        ([0, 10, 10, 20, 30], [0, 10, 15, 20, 30]),
        ([0, 30, 20, 40, 10, 50], [0, 10, 20, 30, 40, 50]),
        ([100, 110, 9000, 130, 140], [100, 110, 120, 130, 140]),
        ([100, 110, 3, 130, 140], [100, 110, 120, 130, 140]),
        ([100, 110, 120, 0, 10, 50], [100, 110, 120, 130, 140, 180]),
        ([-20, -10, 0], [0, 10, 20]),
    ],
)
def test_worked_repairs(stamps, expected):
    placed = place(stamps)
    assert [item.pts for item in placed] == expected
    assert [item.repaired for item in placed] == [old != new for old, new in zip(stamps, expected, strict=True)]


@given(st.lists(st.none() | st.integers(-50, 300)), st.integers(1, 20))
def test_any_timestamps_come_out_rising(stamps, step):
    placed = place(stamps, step)
    assert [item.decoded.stamp for item in placed] == stamps
    assert all(earlier < later for earlier, later in pairwise([-1, *(item.pts for item in placed)]))


@given(st.sets(st.integers(0, 1000)), st.integers(1, 20))
def test_rising_timestamps_are_never_changed(stamps, step):
    assert [(item.pts, item.repaired) for item in place(sorted(stamps), step)] == [(s, False) for s in sorted(stamps)]


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", H264), ("a.mkv", H264), ("a.ts", MPEG2), ("a.m2ts", H264), ("a.avi", ())]
)
def test_a_variable_rate_is_kept(tmp_path, name, codec):
    clip = pattern(tmp_path / name, *UNEVEN, *codec, sound=1)
    frames = frames_of(clip)
    assert times(frames) == [start for start, _ in ffmpeg_times(clip)]
    assert len(frames) == 14
    assert not any(frame.time_repaired or frame.damaged for frame in frames)


def test_joined_files_run_on(tmp_path):
    part = pattern(tmp_path / "part.vob", *MPEG2, frames=15)
    (joined := tmp_path / "joined.vob").write_bytes(part.read_bytes() * 2)
    frames = frames_of(joined)
    assert set(np.diff(times(frames))) == {Fraction(1, 25)}
    assert [frame.time_repaired for frame in frames] == [False] * 15 + [True] * 15


def test_b_frames_stamped_in_decoding_order_are_sorted(tmp_path):
    ffmpeg("-i", pattern(tmp_path / "a.avi", *H264), "-c", "copy", copied := tmp_path / "a.mp4")
    for clip in (tmp_path / "a.avi", copied):
        assert list(np.diff(times(frames_of(clip)))) == [Fraction(1, 25)] * 29


def test_a_raw_stream_takes_its_rate_from_fps(tmp_path):
    clip = pattern(tmp_path / "a.264", *H264, frames=5, rate="30")
    assert times(frames_of(clip)) == [Fraction(n, 30) for n in range(5)]
    assert times(frames_of(clip, fps=23.976)) == [Fraction(n * 1001, 24000) for n in range(5)]


def test_fps_does_not_override_real_timestamps(tmp_path):
    video, frames = read(pattern(tmp_path / "a.mp4", *H264, frames=3), fps=10)
    assert times(frames) == [0, Fraction(1, 25), Fraction(2, 25)]
    assert "--fps" in video.notes[0]


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", H264),
        ("a.mkv", (*H264, "-x264-params", "open-gop=1")),
        ("refresh.ts", (*H264, "-x264-params", "intra-refresh=1:bframes=0")),
        ("hevc.mp4", ("-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "keyint=12:log-level=0")),
        ("a.vob", MPEG2),
        ("a.avi", ("-c:v", "mjpeg")),
    ],
)
def test_ranges_are_exact_and_keep_the_sources_numbers(tmp_path, name, codec):
    clip = pattern(tmp_path / name, *codec, frames=90, rate="30000/1001")
    whole = frames_of(clip)
    for start, end, numbers in [
        (13, 26, range(13, 26)),
        (None, 1, range(1)),
        (89, 500, range(89, 90)),
        (Fraction(1), Fraction(2), range(30, 60)),
        (Fraction("2.369"), 73, range(71, 73)),
        *((number, number + 2, range(number, number + 2)) for number in range(56, 70)),
    ]:
        part = frames_of(clip, start=start, end=end)
        expected = whole[numbers.start : numbers.stop]
        assert [frame.number for frame in part] == list(numbers)
        assert times(part) == times(expected)
        assert np.array_equal(luma(part), luma(expected))
    with pytest.raises(SkinsegError, match="none of frames 0 to 89"):
        frames_of(clip, start=90)


def test_a_late_start_spares_decoding(tmp_path, monkeypatch):
    made = []
    monkeypatch.setattr("skinseg_cli.media.read.decoding.Decoded", lambda *fields: made.append(1) or Decoded(*fields))
    assert len(frames_of(pattern(tmp_path / "a.mp4", *H264, frames=200), start=190)) == 10
    assert len(made) < 50


@pytest.mark.parametrize("joined", [False, True])
def test_a_late_start_counts_frames_where_the_clock_is_unsteady(tmp_path, joined):
    gap = () if joined else ("-vf", "select='not(between(n,50,54))'", "-fps_mode", "vfr")
    clip = pattern(tmp_path / "a.ts", *gap, *MPEG2, frames=60 if joined else 120)
    clip.write_bytes(clip.read_bytes() * (1 + joined))
    whole, part = frames_of(clip), frames_of(clip, start=100)
    assert (part[0].number, times(part)) == (100, times(whole[100:]))
    assert np.array_equal(luma(part), luma(whole[100:]))


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ("120", 120),
        ("4.5", Fraction(9, 2)),
        ("90s", Fraction(90)),
        ("1:30", Fraction(90)),
        ("01:02:03.5", Fraction(7447, 2)),
    ],
)
def test_positions(text, position):
    assert (parse_position(text), type(parse_position(text))) == (position, type(position))


@pytest.mark.parametrize("text", ["", "-1", "1:75", "1,5", "00:00:01:12", "nan", "1e9", "9" * 5000])
def test_what_is_no_position_or_rate(text):
    for parse in (parse_position, parse_rate):
        with pytest.raises(UsageError):
            parse(text)


@pytest.mark.parametrize(("fps", "rate"), [(29.97, "30000/1001"), (23.98, "24000/1001"), (30, "30"), (0.1, "1/10")])
def test_rates_become_exact(fps, rate):
    assert Source(PIPE, fps=fps).rate == Fraction(rate)


@pytest.mark.parametrize(
    "wrong", [{"start": 5, "end": 5}, {"end": 0}, {"start": -1}, {"fps": 0}, {"fps": float("nan")}]
)
def test_impossible_choices(wrong):
    with pytest.raises(UsageError):
        Source(PIPE, **wrong)


@pytest.mark.parametrize("codec", ["png", "mjpeg", "ppm"])
def test_pictures_one_after_another_take_their_rate_from_fps(tmp_path, codec):
    video, frames = read(pattern(tmp_path / "camera", "-c:v", codec, "-f", "image2pipe", frames=4), fps=10)
    assert (times(frames), video.notes) == ([Fraction(number, 10) for number in range(4)], [])
