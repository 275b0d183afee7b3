"""Discs made with dvdauthor: a short title, and a long one of two chapters across two VOB files."""

import os
import re
import shutil
import struct
import subprocess
from contextlib import contextmanager
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.read.dvd.disc import is_disc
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


def number_at(data, at, width=4):
    return int.from_bytes(data[at : at + width])


def chain_table(ifo):
    return number_at(ifo, 0xCC) * SECTOR


def chain_at(ifo, number=1):
    return chain_table(ifo) + number_at(ifo, chain_table(ifo) + 8 * number + 4)


def cell_at(ifo, index):
    return chain_at(ifo) + number_at(ifo, chain_at(ifo) + 0xE8, 2) + 24 * index


@contextmanager
def editing(path):
    yield (data := bytearray(path.read_bytes()))
    path.write_bytes(data)


@pytest.mark.parametrize("joined_by", ["chapter", "link"])
def test_a_title_runs_through_all_its_program_chains(tmp_path, joined_by):
    disc, cells = authored(tmp_path, "<pgc><vob {6}/></pgc><pgc><vob {5}/></pgc>")
    with editing(disc / "VIDEO_TS/VTS_01_0.IFO") as ifo:
        ifo[chain_at(ifo, 1) + 0x9D], ifo[chain_at(ifo, 2) + 0x9D] = 2, 1  # each leads on to the other
    assert len(frames_of(disc, title=1)) == 6
    with editing(disc / "VIDEO_TS/VTS_01_0.IFO") as ifo:
        ifo[chain_table(ifo) + 16] = 1  # the second chain is now the first title's
        if joined_by == "chapter":
            ifo[number_at(ifo, 0xC8) * SECTOR + 1] = 1
    assert np.array_equal(luma(frames_of(disc, title=1)), np.concatenate([cells[6], cells[5]]))


def test_only_the_first_of_two_interleaved_angles_is_read(tmp_path):
    disc, cells = authored(tmp_path, "<pgc><vob {40}/><vob {35}/><vob {5}/></pgc>")
    with editing(disc / "VIDEO_TS/VTS_01_0.IFO") as ifo, editing(disc / "VIDEO_TS/VTS_01_1.VOB") as vob:
        starts = [at for at in range(0, len(vob), SECTOR) if vob[at + 14 : at + 18] == b"\0\0\1\xbb"]
        units = [vob[start:end] for start, end in pairwise(starts)]
        angles = [[unit for unit in units if number_at(unit, 0x41F, 2) == number] for number in (1, 2)]
        assert len(angles[0]) == len(angles[1]) > 2
        woven, at = [unit for pair in zip(*angles, strict=True) for unit in pair], 0
        for index, unit in enumerate(woven):
            sectors, cell = len(unit) // SECTOR, cell_at(ifo, index % 2)
            step = sectors + len(woven[index + 1]) // SECTOR | 1 << 31 if index + 2 < len(woven) else 0x3FFFFFFF
            unit[0x40B:0x40F], unit[0x541:0x545] = at.to_bytes(4), step.to_bytes(4)
            if index < 2:
                ifo[cell], ifo[cell + 8 : cell + 12] = (0b0101_0100, 0b1101_0100)[index], at.to_bytes(4)
            struct.pack_into(">II", ifo, cell + 16, at, at + sectors - 1)
            at += sectors
        vob[: at * SECTOR] = b"".join(woven)
    assert np.array_equal(luma(frames_of(disc)), np.concatenate([cells[40], cells[5]]))


def test_a_blank_cell_in_a_table_does_not_shorten_the_title(copy):
    for name in ("VTS_02_0.IFO", "VTS_02_0.BUP"):
        assert len(frames_of(copy, title=2)) == 100
        with editing(copy / name) as ifo:
            ifo[cell_at(ifo, 1) : cell_at(ifo, 2)] = bytes(24)
    with pytest.raises(SkinsegError, match="cannot be read"):
        frames_of(copy, title=2)


def test_a_short_vob_before_the_last_is_truncation(copy):
    with editing(copy / "VTS_02_1.VOB") as first, editing(copy / "VTS_02_2.VOB") as second:
        del first[-20 * SECTOR :]
        second += second[-20 * SECTOR :]  # as another title would make up the size
    with pytest.raises(SkinsegError, match="its cell 1 is missing"):
        frames_of(copy)


def test_a_blank_end_of_the_last_unit_is_truncation(copy):
    with editing(copy / "VTS_01_1.VOB") as vob:
        vob[-2 * SECTOR :] = bytes(2 * SECTOR)
    with pytest.raises(SkinsegError, match="truncated"):
        frames_of(copy, title=1)


def test_packs_may_hold_filler(shelf, copy):
    with editing(copy / "VTS_02_1.VOB") as vob:
        packs = [at for at in range(0, len(vob), SECTOR) if vob[at + 14 : at + 18] == b"\0\0\1\xe0"]
        padded = [at for at in packs if number_at(vob, at + 18, 2) < SECTOR - 40]
        for at in padded:
            vob[at + 13 : at + SECTOR] = b"\xfb\xff\xff\xff" + vob[at + 14 : at + SECTOR - 3]
    assert padded
    assert np.array_equal(luma(frames_of(copy)), shelf[2])


def test_the_table_decides_the_aspect(copy):
    with editing(copy / "VTS_01_0.IFO") as ifo:
        ifo[0x200] |= 0b1100
    assert read(copy, title=1)[0].info.pixel_aspect == Fraction(16, 9) * 288 / 352


def test_names_may_be_in_any_case(shelf, copy):
    for file in list(copy.iterdir()):
        file.rename(file.with_name(file.name.capitalize()))
    assert len(frames_of(copy, title=1)) == 25
    with pytest.raises(SkinsegError, match="pass its folder"):
        frames_of(copy / "Video_ts.ifo")
    assert len(frames_of(copy.rename(copy.with_name("Video_TS")).parent, title=1)) == 25
    assert len(frames_of(shutil.copy(shelf[1], copy.with_name("disc.img")), title=1)) == 25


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
