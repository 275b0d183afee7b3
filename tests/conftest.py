"""What all the tests share: the real command, small generated clips, and repeatable hypothesis runs."""

import os
import subprocess
import sys
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
os.environ["PYTHONWARNINGS"] = "error"  # in the commands that tests start, as in the tests

ROOT = Path(__file__).parent.parent
DEMO = ROOT / "skinseg_cli" / "data" / "demo.mp4"
COMMAND = [sys.executable, "-m", "skinseg_cli"]
SKIN, BACKDROP = (200, 140, 115), (30, 70, 160)


def skinseg(*arguments, status=0, **options):
    """Run the real command and check its exit status. No run may end in a traceback."""
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def ffmpeg(*arguments, **options):
    """Run ffmpeg and return its standard output."""
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=300, **options).stdout


def moving_patch(frames=10, width=96, height=64, seed=0):
    """A skin-coloured square crossing a blue backdrop: (frames, height, width, 3) RGB, and its 0/255 masks."""
    masks = np.zeros((frames, height, width), np.uint8)
    side = height // 4 * 2
    for number, mask in enumerate(masks):
        x, y = 2 * number % (width - side), height // 8 * 2
        mask[y : y + side, x : x + side] = 255
    noise = np.random.default_rng(seed).integers(-3, 4, (*masks.shape, 3))
    return (np.where(masks[..., None], SKIN, BACKDROP) + noise).astype(np.uint8), masks


def write_clip(path, pictures, *options, rate=25):
    """Encode RGB pictures with ffmpeg: as near-lossless H.264, unless the options say otherwise."""
    path.parent.mkdir(parents=True, exist_ok=True)
    size = f"{pictures.shape[2]}x{pictures.shape[1]}"
    options = options or ("-c:v", "libx264", "-preset", "ultrafast", "-qp", "4", "-pix_fmt", "yuv420p")
    raw = ("-f", "rawvideo", "-pix_fmt", "rgb24", "-s", size, "-r", rate, "-i", "-")
    ffmpeg(*raw, *options, f"file:{path}", input=pictures.tobytes())
    return path


def read_clip(path, width=96, height=64, pixels="gray"):
    """Every frame as ffmpeg decodes it: (frames, height, width), with a last axis of 3 for "rgb24"."""
    raw = ffmpeg("-i", f"file:{path}", "-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt", pixels, "-")
    return np.frombuffer(raw, np.uint8).reshape(-1, height, width, *([3] if pixels == "rgb24" else []))
