"""One video through the real command."""

import json
import os
import pty
import resource
import signal
import subprocess
import sys
import termios
from contextlib import suppress

import numpy as np
import pytest
from conftest import COMMAND, DEMO, ffmpeg, moving_patch, read_clip, skinseg, write_clip

from tests.batch.engine_support import STATIC, listing, rows, wait_until

PICTURES, MASKS = moving_patch()


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "in.mp4", PICTURES)


def test_masks_metrics_and_overlay_agree_with_the_scene(tmp_path):
    name = "-a: 'b' 100%d 肌.mkv"
    pictures, masks = PICTURES.copy(), MASKS.copy()
    pictures[7:], masks[7:] = pictures[0, 0, 0], 0
    write_clip(tmp_path / name, pictures, "-c:v", "ffv1", "-pix_fmt", "gbrp")
    outputs = ("-o", "m.mp4", "--metrics", "m.csv", "--overlay", "o.mp4")
    done = skinseg("segment", *STATIC, *outputs, "--json", "-v", "--", name, cwd=tmp_path)

    assert listing(tmp_path) == [name, "m.csv", "m.mp4", "o.mp4"]
    assert np.array_equal(read_clip(tmp_path / "m.mp4") >= 128, masks > 0)
    table = rows(tmp_path / "m.csv")
    for number, row in enumerate(table[:7]):
        assert (int(row["frame"]), float(row["time_s"])) == (number, number / 25)
        assert float(row["skin_fraction"]) == pytest.approx(32 * 32 / (96 * 64))
        mean = pictures[number][masks[number] > 0].mean(axis=0)
        assert [float(row[f"mean_{channel}"]) for channel in "rgb"] == pytest.approx(mean, abs=1e-4)
        assert [int(row[f"bbox_{side}"]) for side in "xywh"] == [2 * number, 16, 32, 32]
    filled = {key for key, cell in table[9].items() if cell} - {"confidence"}
    assert filled == {"frame", "time_s", "skin_fraction", "stage", "cut", "damaged", "time_repaired"}
    overlay = read_clip(tmp_path / "o.mp4", pixels="rgb24").astype(int)
    assert overlay[0, 32, 16, 1] > overlay[0, 32, 16, 0] + 30
    assert np.abs(overlay[0, 4, 80] - pictures[0, 4, 80]).max() < 12
    (video,) = json.loads(done.stdout)["videos"]
    assert (video["status"], video["frames"], video["no_skin_share"]) == ("written", 10, 0.3)
    assert all(f"\n  {stage} " in done.stderr for stage in ("decode", "guide", "track", "outputs"))


def test_a_span_and_a_region_keep_the_sources_numbers_and_grid(clip, tmp_path):
    options = ("--start", "3", "--end", "0.24s", "--roi", "20,0,40,30", "--metrics", tmp_path / "m.csv", "-q")
    done = skinseg("segment", clip, *STATIC, "-o", tmp_path / "matte.%04d.png", *options)
    assert done.stdout == done.stderr == ""
    assert listing(tmp_path) == ["in.mp4", "m.csv", "matte.0003.png", "matte.0004.png", "matte.0005.png"]
    expected = np.zeros((64, 96), np.uint8)
    expected[16:30, 20:40] = 255
    assert np.array_equal(read_clip(tmp_path / "matte.0004.png")[0], expected)
    assert [(row["frame"], row["bbox_x"], row["bbox_h"]) for row in rows(tmp_path / "m.csv")][1] == ("4", "20", "14")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("gone.mp4",), 1, "gone.mp4: No such file"),
        (("half.mp4",), 1, "half.mp4: "),
        (("in.mp4", "--roi", "90,0,10,10"), 2, "roi 90,0,10,10 is not a rectangle inside the 96x64 picture"),
        (("in.mp4", "--roi", "1,2,3"), 2, "--roi: '1,2,3' is not four"),
        (("in.mp4", "--roi", "0,0,9,9", "--roi=9,9,9,9"), 2, "--roi is given more than once"),
        (("in.mp4", "--a-fg", "1.4"), 2, "a_fg is 1.4; expected 0 to 1"),
        (("in.mp4", "--init", "small.png"), 2, "the static method has no tracker"),
        (
            ("in.mp4", "--method", "paper", "--init", "small.png"),
            1,
            "small.png: the mask is 8x8, but the video is 96x64",
        ),
        (("in.mp4", "--method", "paper", "--init", "gone.png"), 1, "gone.png: No such file"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(clip, tmp_path, arguments, status, message):
    ffmpeg("-i", clip, "-c", "copy", "-movflags", "+faststart", tmp_path / "half.mp4")
    whole = (tmp_path / "half.mp4").read_bytes()
    (tmp_path / "half.mp4").write_bytes(whole[: len(whole) * 2 // 3])
    ffmpeg("-i", clip, "-s", "8x8", "-frames:v", 1, "-pix_fmt", "monob", tmp_path / "small.png")
    method, outputs = () if "--method" in arguments else STATIC, ("-o", "new/m.mp4", "--metrics", "new/m.csv")
    done = skinseg("segment", *method, *arguments, *outputs, status=status, cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert message in line
    assert sorted(path.name for path in tmp_path.iterdir()) == ["half.mp4", "in.mp4", "small.png"]


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_a_run_on_a_silent_pipe_and_keeps_the_old_output(tmp_path, stop, status):
    (tmp_path / "m.csv").write_text("old")
    frames = ffmpeg("-f", "lavfi", "-i", "testsrc=s=96x64:d=8", "-pix_fmt", "yuv420p", "-f", "yuv4mpegpipe", "-")
    command = [*COMMAND, "segment", "-", *STATIC, "-o", "m.%d.png", "--metrics", "m.csv", "--force"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(frames)
        process.stdin.flush()
        wait_until(lambda: list(tmp_path.rglob("m.100.png")))
        process.send_signal(stop)
        assert process.wait(120) == status
        assert process.stderr.read() in {b"Interrupted.\n", b"Terminated.\n"}
    assert [path.name for path in tmp_path.iterdir()] == ["m.csv"]
    assert (tmp_path / "m.csv").read_text() == "old"


def test_a_full_disk_names_the_output_that_did_not_fit_and_leaves_none(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (60, 64, 96, 3), np.uint8)
    write_clip(tmp_path / "in.mp4", noise)
    arguments = ("segment", "in.mp4", *STATIC, "-o", "m.mp4", "--overlay", "o.mkv", "--metrics", "m.csv")
    limit = (resource.RLIMIT_FSIZE, (400_000, 400_000))  # room for the other two, and for Numba's cache
    done = skinseg(*arguments, status=1, cwd=tmp_path, preexec_fn=lambda: resource.setrlimit(*limit))
    assert done.stderr == "Error: o.mkv: cannot be written: File too large\n"
    assert [path.name for path in tmp_path.iterdir()] == ["in.mp4"]


def test_a_terminal_gets_progress_and_is_told_of_compiling(clip, tmp_path):
    ours, theirs = pty.openpty()
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    termios.tcsetwinsize(theirs, (24, 80))
    command = [*COMMAND, "segment", clip, *STATIC, "-o", tmp_path / "m.%d.png"]
    shown = b""
    with subprocess.Popen(command, stderr=theirs, env=cold) as process, suppress(OSError):
        os.close(theirs)
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    assert process.returncode == 0
    assert shown.count(b"Compiling the kernels") == 1
    assert b"/10 [" in shown
    assert skinseg("segment", clip, *STATIC, "-o", tmp_path / "n.%d.png", env=cold).stderr == ""


def test_verbose_lists_the_frames_on_which_the_guide_ran(tmp_path):
    done = skinseg("segment", DEMO, "--start", 5, "--end", 35, "--metrics", tmp_path / "m.csv", "-v")
    keys = [row["frame"] for row in rows(tmp_path / "m.csv") if row["key_age"] == "0"]
    assert keys[0] == "5"
    assert f"  {len(keys)} key frames: {' '.join(keys)}\n" in done.stderr


def test_help_loads_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "tune-alpha" in done.stdout
    assert "click" in loaded
    assert not loaded & {"av", "cv2", "msgspec", "numba", "numpy", "tqdm", "yaml"}
