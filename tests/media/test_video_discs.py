"""Discs made with dvdauthor: a short title, and a long one of two chapters across two VOB files."""

import os
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.read.dvd import is_disc, list_titles
from tests.media.video_tools import frames_of, luma, pattern, read, times

pytestmark = pytest.mark.skipif(
    not (shutil.which("dvdauthor") and shutil.which("genisoimage")), reason="needs dvdauthor and genisoimage"
)
SECTOR = 2048


def run(*command):
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"VIDEO_FORMAT": "PAL"})


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shelf")
    options = ("-target", "pal-dvd", "-s", "352x288", "-aspect", "4:3", "-bf", "2", "-q:v", "2")
    short, long = (pattern(folder / f"{count}.mpg", *options, frames=count, size="352x288") for count in (25, 75))
    disc = folder / "it's: 100% фильм"
    for arguments in (("-t", short), ("-t", long, short), ("-T",)):
        run("dvdauthor", "-o", disc, *arguments)
    run("genisoimage", "-dvd-video", "-o", folder / "disc.ISO", disc)
    data = (disc / "VIDEO_TS/VTS_02_1.VOB").read_bytes()
    half = len(data) // SECTOR // 2 * SECTOR
    (disc / "VIDEO_TS/VTS_02_1.VOB").write_bytes(data[:half])
    (disc / "VIDEO_TS/VTS_02_2.VOB").write_bytes(data[half:])
    return disc, folder / "disc.ISO", luma(frames_of(long) + frames_of(short))


@pytest.fixture
def copy(shelf, tmp_path):
    return shutil.copytree(shelf[0] / "VIDEO_TS", tmp_path / "renamed")


def test_the_longest_title_runs_across_its_files(shelf, copy):
    disc, iso, expected = shelf
    assert not is_disc(disc.parent)
    for path in (disc, disc / "VIDEO_TS", copy, iso):
        assert list_titles(path) == [(1, 1.0), (2, 4.0)]
        video, frames = read(path)
        assert np.array_equal(luma(frames), expected)
        assert times(frames) == [Fraction(number, 25) for number in range(100)]
        assert not any(frame.damaged or frame.time_repaired for frame in frames)
        assert (video.info.pixel_aspect, video.info.expected_frames) == (Fraction(12, 11), 100)
        assert "left out 1 (0:00:01)" in video.notes[0]


def test_choosing_a_title(shelf):
    video, frames = read(shelf[1], title=1, start=20)
    assert ([frame.number for frame in frames], video.notes) == ([20, 21, 22, 23, 24], [])
    assert np.array_equal(luma(frames_of(shelf[1], start=Fraction(3))), shelf[2][75:])
    with pytest.raises(SkinsegError, match="has no title 3"):
        frames_of(shelf[1], title=3)


def test_a_missing_vob_is_truncation(copy):
    (copy / "VTS_02_2.VOB").unlink()
    with pytest.raises(SkinsegError, match=r"\(title 2\): truncated"):
        frames_of(copy)
    assert 30 < len(frames_of(copy, partial=True)) < 70
    (copy / "VTS_02_1.VOB").unlink()
    with pytest.raises(SkinsegError, match=r"\(title 2\): cannot be read"):
        frames_of(copy)


def blank_sectors(copy, offset):
    """Twelve, this far from the third navigation pack."""
    data = bytearray((copy / "VTS_02_1.VOB").read_bytes())
    units = [at for at in range(0, len(data), SECTOR) if data[at + 14 : at + 18] == b"\0\0\1\xbb"]
    start = units[2] + offset * SECTOR
    data[start : start + 12 * SECTOR] = bytes(12 * SECTOR)
    (copy / "VTS_02_1.VOB").write_bytes(data)


def test_lost_navigation_is_not_taken_for_the_end(copy):
    blank_sectors(copy, -4)
    with pytest.raises(SkinsegError, match="missing or damaged part"):
        frames_of(copy)


def test_unreadable_sectors_leave_later_frames_in_step(shelf, copy):
    blank_sectors(copy, 20)
    frames = frames_of(copy)
    assert times(frames) == [Fraction(number, 25) for number in range(100)]
    assert np.array_equal(luma(frames[65:]), shelf[2][65:])
    assert any(frame.damaged for frame in frames)


def test_a_scrambled_disc_says_so(shelf, copy):
    for path in (copy / "VTS_02_1.VOB", shutil.copy(shelf[1], copy.parent / "a.iso")):
        data = bytearray(path.read_bytes())
        for at in range(0, len(data), SECTOR):
            if data[at + 14 : at + 18] == b"\0\0\1\xe0":
                data[at + 20] |= 0x10
        path.write_bytes(data)
    for path in (copy, copy / "VTS_02_1.VOB", copy.parent / "a.iso"):
        with pytest.raises(SkinsegError, match="scrambled"):
            frames_of(path)


def test_other_images_are_not_discs(tmp_path):
    (tmp_path / "a.iso").write_bytes(bytes(600 * SECTOR))
    for name, reason in [("a.iso", "not a DVD"), ("missing.iso", "No such file")]:
        with pytest.raises(SkinsegError, match=f"{name}: {reason}"):
            frames_of(tmp_path / name)
