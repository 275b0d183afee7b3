"""Discs made with dvdauthor: a short title, and a long one of two chapters across two VOB files."""

import os
import re
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.read.dvd.files import is_disc
from skinseg_cli.media.read.dvd.titles import list_titles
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
        assert [(title.number, title.seconds) for title in list_titles(path)] == [(1, 1.0), (2, 4.0)]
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
    """Twelve, this far from the third navigation pack; or at 0 its whole unit, which no decoder would miss."""
    data = bytearray((copy / "VTS_02_1.VOB").read_bytes())
    units = [at for at in range(0, len(data), SECTOR) if data[at + 14 : at + 18] == b"\0\0\1\xbb"]
    start = units[2] + offset * SECTOR
    end = start + 12 * SECTOR if offset else units[3]
    data[start:end] = bytes(end - start)
    (copy / "VTS_02_1.VOB").write_bytes(data)


@pytest.mark.parametrize("name", ["VTS_02_1.VOB", "VTS_02_2.VOB"])
def test_a_blank_start_or_end_is_truncation(copy, name):
    (copy / name).write_bytes(bytes((copy / name).stat().st_size))
    with pytest.raises(SkinsegError, match="truncated: the start or end of its cell 1 is missing or blank"):
        frames_of(copy)


@pytest.mark.parametrize("offset", [-4, 0, 20])
def test_unreadable_sectors_leave_later_frames_in_step(shelf, copy, offset):
    blank_sectors(copy, offset)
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


def test_a_damaged_table_is_read_from_its_backup(copy):
    for name in ("VIDEO_TS.IFO", "VTS_02_0.IFO"):
        (copy / name).write_bytes((copy / name).read_bytes()[:300])
    assert len(frames_of(copy)) == 100


def authored(folder, titles):
    """From dvdauthor's XML for the titles. `{5}` stands for a cell of five frames."""
    options = ("-target", "pal-dvd", "-s", "352x288", "-aspect", "4:3", "-bf", "2")
    counts = {int(count) for count in re.findall(r"\{(\d+)\}", titles)}
    files = {count: pattern(folder / f"{count}.mpg", *options, frames=count, size="352x288") for count in counts}
    titles = titles.format(*(f'file="{files.get(count)}"' for count in range(max(counts) + 1)))
    (folder / "disc.xml").write_text(f"<dvdauthor><vmgm/><titleset><titles>{titles}</titles></titleset></dvdauthor>")
    run("dvdauthor", "-o", folder / "disc", "-x", folder / "disc.xml")
    return folder / "disc", {count: luma(frames_of(file)) for count, file in files.items()}


def test_short_cells_pauses_and_short_titles_are_all_read(tmp_path):
    first = '<pgc><vob {5}/><vob {20} pause="2"/><vob {1} pause="inf"/><vob {20}/></pgc>'
    disc, cells = authored(tmp_path, first + "<pgc><vob {5}/></pgc>")
    assert [title.number for title in list_titles(disc)] == [1, 2]
    frames = frames_of(disc, title=1)
    assert np.array_equal(luma(frames), np.concatenate([cells[count] for count in (5, 20, 1, 20)]))
    assert times(frames) == [Fraction(number, 25) for number in range(46)]
    assert np.array_equal(luma(frames_of(disc, title=2)), cells[5])


def test_a_title_runs_through_all_its_program_chains(tmp_path):
    disc, cells = authored(tmp_path, "<pgc><vob {6}/></pgc><pgc><vob {5}/></pgc>")
    ifo = bytearray((path := disc / "VIDEO_TS/VTS_01_0.IFO").read_bytes())
    ifo[int.from_bytes(ifo[0xC8:0xCC]) * SECTOR + 1] = 1  # one title now has both chapters
    path.write_bytes(ifo)
    assert np.array_equal(luma(frames_of(disc, title=1)), np.concatenate([cells[6], cells[5]]))


def test_only_the_first_angle_is_read(tmp_path):
    disc, cells = authored(tmp_path, "<pgc><vob {20}/><vob {6}/><vob {5}/></pgc>")
    ifo = bytearray((path := disc / "VIDEO_TS/VTS_01_0.IFO").read_bytes())
    chains = int.from_bytes(ifo[0xCC:0xD0]) * SECTOR
    chain = chains + int.from_bytes(ifo[chains + 12 : chains + 16])
    table = chain + int.from_bytes(ifo[chain + 0xE8 : chain + 0xEA])
    ifo[table], ifo[table + 24] = 0b0101_0100, 0b1101_0100  # an interleaved angle block's first and last cells
    path.write_bytes(ifo)
    assert np.array_equal(luma(frames_of(disc)), np.concatenate([cells[20], cells[5]]))


def test_a_cut_iso_is_truncated(shelf, tmp_path):
    data = shelf[1].read_bytes()
    (tmp_path / "cut.iso").write_bytes(data[: data.rindex(b"\0\0\1\xbb")])
    with pytest.raises(SkinsegError, match="truncated: its VOB files lack"):
        frames_of(tmp_path / "cut.iso")


def test_other_images_are_not_discs(tmp_path):
    (tmp_path / "a.iso").write_bytes(bytes(600 * SECTOR))
    for name, reason in [("a.iso", "not a DVD"), ("missing.iso", "No such file")]:
        with pytest.raises(SkinsegError, match=f"{name}: {reason}"):
            frames_of(tmp_path / name)
