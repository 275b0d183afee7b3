"""Truncated files are refused, damaged ones stay in step, and sound ones raise no alarm."""

import socket
import struct
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.read.headers.header import read_header
from skinseg_cli.media.read.reader import open_video
from skinseg_cli.media.source import Source
from tests.conftest import ffmpeg, read_clip
from tests.media.video_tools import H264, MPEG2, frames_of, luma, pattern, read, times

FAST_START = (*H264, "-movflags", "faststart")
VP8 = ("-c:v", "libvpx", "-deadline", "realtime")
SIZED = [
    ("a.mp4", FAST_START),
    ("fragments.mp4", (*H264, "-movflags", "frag_keyframe+empty_moov")),
    ("a.mov", ("-c:v", "mjpeg", "-movflags", "faststart")),
    ("a.mkv", H264),
    ("live.mkv", (*H264, "-live", "1")),
    ("a.webm", VP8),
    ("a.avi", ("-c:v", "mpeg4", "-bf", "2")),
    ("a.flv", H264),
    ("a.wmv", ("-c:v", "wmv2", "-q:v", "2")),
    ("a.mxf", MPEG2),
    ("a.ivf", VP8),
    ("a.ogv", ("-c:v", "libtheora", "-q:v", "8")),
    ("a.gif", ()),
]


def packet_places(path):
    with av.open(path) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


def blank(path, start, length):
    data = bytearray(path.read_bytes())
    data[start : start + length] = bytes(len(data[start : start + length]))
    (damaged := path.with_stem("damaged")).write_bytes(data)
    return damaged


@pytest.mark.parametrize(("name", "options"), SIZED)
def test_a_truncated_file_is_an_error_unless_partial(tmp_path, name, options):
    clip = pattern(tmp_path / name, *options, frames=50)
    whole, data = frames_of(clip), clip.read_bytes()
    assert len(whole) == 50
    assert not any(frame.damaged for frame in whole)
    clip.write_bytes(data[: len(data) * 2 // 3])
    with pytest.raises(SkinsegError, match=f"{name}: truncated"):
        frames_of(clip)
    video, part = read(clip, partial=True)
    assert 10 < len(part) < 50
    assert np.array_equal(luma(part[:-3]), luma(whole[: len(part) - 3]))
    assert "truncated" in video.notes[0]


@pytest.mark.parametrize(("name", "options"), [SIZED[0], SIZED[3], SIZED[6]])
def test_cuts_between_frames_and_tails_of_zeros_are_truncation(tmp_path, name, options):
    clip = pattern(tmp_path / name, *options, frames=50)
    cut = packet_places(clip)[25][0]
    with pytest.raises(SkinsegError, match="truncated"):
        frames_of(blank(clip, cut, 10**6))
    clip.write_bytes(clip.read_bytes()[:cut])
    with pytest.raises(SkinsegError, match="truncated"):
        frames_of(clip)


@pytest.mark.parametrize("stated_by", ["sidx", "mvhd", "mehd"])
def test_a_cut_between_fragments_is_truncation(tmp_path, stated_by):
    flags = "frag_keyframe+empty_moov" + "+dash+global_sidx" * (stated_by == "sidx")
    clip = pattern(tmp_path / "a.mp4", *H264, "-movflags", flags, frames=30, sound=2)
    data = bytearray(clip.read_bytes())
    at = data.index(b"mvhd") + 16
    duration = (2 * int.from_bytes(data[at : at + 4])).to_bytes(4)  # the audio's two seconds
    if stated_by == "mvhd":
        data[at + 4 : at + 8] = duration
    elif stated_by == "mehd":  # made of the box of metadata that follows `mvex`
        mvex, udta = data.index(b"mvex") - 4, data.index(b"udta") - 4
        data[mvex : mvex + 4] = (udta - mvex + int.from_bytes(data[udta : udta + 4])).to_bytes(4)
        data[udta + 4 : udta + 16] = b"mehd" + bytes(4) + duration
    clip.write_bytes(data)
    assert len(frames_of(clip)) == 30
    clip.write_bytes(data[: data.rindex(b"moof") - 4])
    with pytest.raises(SkinsegError, match="truncated"):
        frames_of(clip)
    assert len(frames_of(clip, partial=True)) == 24


@pytest.mark.parametrize(("name", "options"), [SIZED[0], SIZED[3], SIZED[6]])
def test_a_file_that_has_every_frame_is_whole(tmp_path, name, options):
    clip = pattern(tmp_path / name, *options)
    data = bytearray(clip.read_bytes())
    if name == "a.mp4":
        data[data.index(b"mdat") - 4] = 1  # 16 MB too long
    clip.write_bytes(data if name == "a.mp4" else data[:-20])  # which is part of the index
    video, frames = read(clip)
    assert (len(frames), video.notes) == (30, [])


def open_dml(path, parts=3, each=4):
    """A raw AVI in several RIFF chunks, as FFmpeg writes one of over a gigabyte. Frame n is flat, at level 16 + n."""

    def chunk(kind, *content):
        return kind + sum(map(len, content)).to_bytes(4, "little") + b"".join(content)

    head = bytearray(pattern(path, "-c:v", "rawvideo", frames=parts * each, size="32x16").read_bytes())
    head, index_at = head[12 : head.index(b"movi") - 8], head.index(b"JUNK") - 12
    data, places, size = b"", b"", 32 * 16 * 3 // 2
    for part in range(parts):
        first = len(data) + 24 + (0 if part else len(head))
        frames = [chunk(b"00dc", bytes([16 + part * each + n]) * size) for n in range(each)]
        entries = (struct.pack("<II", 8 + n * (8 + size), size) for n in range(each))
        index = chunk(b"ix00", struct.pack("<HBBI4sQ4x", 2, 0, 1, each, b"00dc", first), *entries)
        places += struct.pack("<QII", first + each * (8 + size), len(index), each)
        data += chunk(b"RIFF", b"AVIX" if part else b"AVI " + head, chunk(b"LIST", b"movi", *frames, index))
    data, table = bytearray(data), struct.pack("<HBBI4s12x", 4, 0, 0, parts, b"00dc") + places
    data[12 + index_at : 16 + index_at], data[20 + index_at : 20 + index_at + len(table)] = b"indx", table
    return data


def test_a_large_avi_keeps_every_whole_frame(tmp_path):
    data = open_dml(clip := tmp_path / "a.avi")
    last = data.rindex(b"RIFF")
    clip.write_bytes(data)
    assert list(luma(frames_of(clip))[:, 0, 0]) == list(range(16, 28))
    for end, whole in [(last, 8), (last + 24 + 3 * 776, 11)]:
        clip.write_bytes(data[:end])
        with pytest.raises(SkinsegError, match="truncated"):
            frames_of(clip)
        assert list(luma(frames_of(clip, partial=True))[:, 0, 0]) == list(range(16, 16 + whole))


def test_an_avi_that_was_never_closed_keeps_its_last_part(tmp_path):
    data = open_dml(clip := tmp_path / "a.avi")
    last = data.rindex(b"RIFF")
    data[last + 4 : last + 8] = data[last + 16 : last + 20] = b"\xff" * 4
    data[data.index(b"indx") + 12] -= 1
    clip.write_bytes(data[: data.rindex(b"ix00")])
    assert len(frames_of(clip)) == 12


def test_frames_that_an_edit_list_puts_before_zero_do_not_delay_the_rest(tmp_path):
    clip = pattern(tmp_path / "a.mp4", *H264)
    data = bytearray(clip.read_bytes())
    at, edit = data.rindex(b"ctts"), data.rindex(b"elst") + 16
    data[at + 4], data[edit : edit + 4] = 1, (7 * 512).to_bytes(4)  # a frame is 512 ticks
    offsets = np.frombuffer(data, ">i4", 2 * int.from_bytes(data[at + 8 : at + 12]), at + 12)[1::2]
    offsets -= 4 * 512  # negative composition offsets, as phones write
    (edited := tmp_path / "b.mp4").write_bytes(data)
    with av.open(edited) as container:
        stamps = [frame.pts * Fraction(1, 12800) for frame in container.decode()]
    frames = frames_of(edited)
    assert stamps[0] < 0
    assert times(frames) == [stamp for stamp in stamps if stamp >= 0]
    assert np.array_equal(luma(frames), luma(frames_of(clip)[-len(frames) :]))


@given(
    st.sampled_from(["a.mp4", "a.mkv", "a.avi"]), st.lists(st.tuples(st.integers(0), st.integers(0, 255))), st.data()
)
def test_no_damage_breaks_the_reading_of_a_header(small_files, tmp_path_factory, name, changes, draws):
    data = bytearray(small_files[name])
    for at, value in changes:
        data[at % len(data)] = value
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(data[: draws.draw(st.integers(0, 2 * len(data)))])
    header = read_header(path)
    assert 0 <= header.frames_end <= header.size


@pytest.fixture(scope="module")
def small_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    return {name: pattern(folder / name, frames=1, size="16x16").read_bytes() for name in ("a.mp4", "a.mkv", "a.avi")}


def test_an_mp4_that_lost_its_index_says_truncated(tmp_path):
    clip = pattern(tmp_path / "a.mp4", *H264)
    clip.write_bytes(clip.read_bytes()[:5000])
    with pytest.raises(SkinsegError, match=r"a\.mp4: truncated"):
        frames_of(clip, partial=True)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.flv", "a.ts"])
def test_longer_sound_and_trailing_bytes_are_no_fault(tmp_path, name):
    clip = pattern(tmp_path / name, *H264, "-c:a", "aac", frames=10, sound=3)
    clip.write_bytes(clip.read_bytes() + b"signed by the camera" * (name != "a.flv"))
    video, frames = read(clip)
    assert (len(frames), video.notes) == (10, [])


def test_an_edit_list_hides_frames_without_alarm(tmp_path):
    ffmpeg("-ss", "0.3", "-i", pattern(tmp_path / "a.mp4", *H264), "-t", "0.5", "-c", "copy", cut := tmp_path / "b.mp4")
    video, frames = read(cut)
    assert (len(frames), video.notes) == (len(read_clip(cut)), [])


@pytest.mark.parametrize(("name", "options"), [("a.vob", MPEG2), ("a.ts", MPEG2), ("a.ts", H264)])
def test_joined_files_give_one_frame_for_each_that_is_decoded(tmp_path, name, options):
    clip = pattern(tmp_path / name, *options, frames=29)
    once = luma(frames_of(clip))
    clip.write_bytes(clip.read_bytes() * 3)
    assert np.array_equal(luma(frames_of(clip)), np.tile(once, (3, 1, 1)))


def test_packed_b_frames_raise_no_alarm(tmp_path):
    clip = pattern(tmp_path / "a.avi", "-c:v", "libxvid", "-bf", "2")
    video, frames = read(clip)
    assert (len(frames), video.notes) == (len(read_clip(clip)), [])


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", H264),
        ("a.mkv", MPEG2),
        ("intra.mkv", ("-c:v", "mjpeg", "-cluster_time_limit", "200")),
        ("a.avi", ("-c:v", "mjpeg")),
        ("a.ts", MPEG2),
        ("a.vob", MPEG2),
    ],
)
def test_later_frames_stay_in_step_after_damage(tmp_path, name, options, threads):
    clip = pattern(tmp_path / name, *options, frames=60, size="320x240")
    whole = frames_of(clip)
    if name in {"a.ts", "a.vob"}:  # unreadable sectors, which take several frames with them
        damaged = blank(clip, clip.stat().st_size // 3 // 2048 * 2048, 10 * 2048)
    else:
        start, size = packet_places(clip)[19]
        damaged = blank(clip, start - 8 * (name != "a.mp4"), size)  # with the header of its block or chunk
    video, frames = read(damaged, threads)
    assert times(frames) == times(whole)
    assert np.array_equal(luma(frames[40:]), luma(whole[40:]))
    flagged = [frame.number for frame in frames if frame.damaged]
    assert flagged
    assert 12 < min(flagged) <= max(flagged) < 36
    assert "concealed" in video.notes[0]


def test_frames_before_the_first_sound_key_frame_keep_their_places(tmp_path):
    clip = pattern(tmp_path / "a.mp4", *H264)
    frames = frames_of(blank(clip, *packet_places(clip)[0]))
    assert [frame.damaged for frame in frames] == [True] * 12 + [False] * 18


def test_a_sequence_that_cannot_be_read_is_not_called_missing(tmp_path):
    (tmp_path / "plate.1001.cin").touch()
    with pytest.raises(SkinsegError, match=r"\.cin files is not read"):
        frames_of(tmp_path / "plate.%04d.cin")


def test_what_holds_no_video(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a film\n" * 100)
    (tmp_path / "notes.txt").write_text("not a film\n" * 1000)
    (tmp_path / "folder.mp4").mkdir()
    art = pattern(tmp_path / "art.png", frames=1)
    ffmpeg("-f", "lavfi", "-i", "sine=d=0.2", "-i", art, "-map", "0", "-map", "1", tmp_path / "song.mp3")
    reasons = {
        "missing.mp4": "No such file",
        "empty.mp4": "empty",
        "text.mp4": "not a video",
        "notes.txt": "not a video",
    }
    for name, reason in (reasons | {"folder.mp4": "not a file", "song.mp3": "no video", "x" * 300: "too long"}).items():
        with pytest.raises(SkinsegError, match=f"{name}: .*{reason}"):
            frames_of(tmp_path / name)


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "ffv1"), ("a.264", "libx264"), ("a.png", "png")])
def test_pictures_past_the_limit_are_refused(tmp_path, name, codec):
    with pytest.raises(SkinsegError, match="8200x16 is larger than the limit of 8192"):
        frames_of(pattern(tmp_path / name, "-c:v", codec, frames=1, size="8200x16"))


def test_odd_names_are_only_names(tmp_path, monkeypatch):
    data = pattern(tmp_path / "a.mp4", *H264, frames=2).read_bytes()
    monkeypatch.chdir(tmp_path)
    for name in ["-i.mp4", "pipe:0", "concat:a|b.mp4", '100%d it\'s "so".mp4', "фильм 映画.mp4", "caf\udce9.mp4"]:
        (tmp_path / name).write_bytes(data)
        assert len(frames_of((tmp_path / name).relative_to(tmp_path))) == 2


def test_a_name_like_a_pattern_keeps_all_of_a_gif(tmp_path):
    gif = pattern(tmp_path / "a.gif", frames=3)
    for name in ["my%20dog.gif", "what?.gif"]:
        (tmp_path / name).write_bytes(gif.read_bytes())
        assert len(frames_of(tmp_path / name)) == 3


def test_a_title_need_not_be_utf_8(tmp_path):
    assert len(frames_of(pattern(tmp_path / "a.avi", "-metadata", "title=caf\udce9", frames=2))) == 2


def test_a_playlist_opens_nothing(tmp_path):
    pattern(tmp_path / "a.ts", *MPEG2, frames=3)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        for name, text in {
            "far.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n",
            "live.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n",
            "list.mp4": f"ffconcat version 1.0\nfile {address}\n",
        }.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(SkinsegError, match=f"{name}: not a video"):
                frames_of(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_pipe(tmp_path):
    data = pattern(tmp_path / "a.nut", "-c:v", "rawvideo", frames=7).read_bytes()
    script = (
        "from skinseg_cli.media.read import reader as r\nwith r.open_video(r.Source(r.PIPE)) as v: print(len(list(v)))"
    )
    whole, cut, empty = (
        subprocess.run([sys.executable, "-c", script], input=sent, capture_output=True)
        for sent in (data, data[:-3000], b"")
    )
    assert int(whole.stdout) == 7
    assert b"standard input: truncated" in cut.stderr
    assert b"standard input: not a video" in empty.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_stopping_early_ends_the_decoders_threads(tmp_path):
    clip, tasks = pattern(tmp_path / "a.mp4", *H264), Path("/proc/self/task")
    before = set(tasks.iterdir())
    with open_video(Source(clip), threads=3) as video:
        next(iter(video))
        assert len(set(tasks.iterdir()) - before) == 3
    time.sleep(0.05)  # the system lists a joined thread for a moment longer
    assert not set(tasks.iterdir()) - before


@pytest.mark.parametrize("name", ["cut.dv", "cut.y4m"])
def test_half_a_frame_at_the_end_of_a_file_without_a_length_is_no_frame(tmp_path, name):
    path = pattern(tmp_path / name, "-pix_fmt", "yuv420p", frames=4, size="720x576")
    assert len(frames_of(path)) == 4
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 8])
    assert len(frames_of(path)) == 3
