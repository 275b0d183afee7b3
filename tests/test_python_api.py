import os
import subprocess
import sys

import numpy as np
import pytest
from conftest import DEMO, ffmpeg, moving_patch, read_clip, skinseg, write_clip

import skinseg_cli
from skinseg_cli.engine.pipeline import segment_frames
from skinseg_cli.media.source import Source
from tests.batch.engine_support import engine_threads, rows


@pytest.fixture(scope="module")
def face(tmp_path_factory):
    """Stored as RGB, so that a file and an array hold the very same colours."""
    path = tmp_path_factory.mktemp("face") / "face.mkv"
    ffmpeg("-i", DEMO, "-frames:v", 16, "-s", "160x120", "-c:v", "ffv1", "-pix_fmt", "gbrp", path)
    return path


@pytest.mark.parametrize("method", ["guided", "paper"])
def test_both_interfaces_give_the_commands_masks_and_metrics_in_silence(face, tmp_path, method, capfd):
    skinseg("segment", face, "--method", method, "-o", tmp_path / "m.mkv", "--metrics", tmp_path / "m.csv")
    masks, table = read_clip(tmp_path / "m.mkv", 160, 120), rows(tmp_path / "m.csv")
    assert masks.any()
    camera = skinseg_cli.Segmenter(method=method, bgr=True)
    buffer = np.empty((120, 160, 3), np.uint8)
    pictures = read_clip(face, 160, 120, "rgb24")
    runs = (skinseg_cli.segment(face, method=method, **settings) for settings in ({}, {"lookahead": 0}))
    for result, causal, picture, mask, row in zip(*runs, pictures, masks, table, strict=True):
        buffer[:] = picture[..., ::-1]
        live = camera.segment(buffer)
        assert np.array_equal(result.rgb(), picture)
        assert np.array_equal(result.mask, mask)
        assert np.array_equal(live.mask, causal.mask)
        assert live.metrics == causal.metrics
        assert (result.frame, result.time_s) == pytest.approx((int(row["frame"]), float(row["time_s"])))
        assert result.metrics.mean_rgb[1] == pytest.approx(float(row["mean_g"]), abs=1e-5)
        live.mask[:] = result.mask[:] = 0  # what a caller does to a result changes no later one
    assert capfd.readouterr() == ("", "")


def test_configs_that_share_a_run_get_what_they_would_alone(face):
    configs = [skinseg_cli.Config(), skinseg_cli.Config(method="static"), skinseg_cli.Config(K=5.0, a_fg=0.1)]
    together = [[found.mask for found in each] for _, each in segment_frames(Source(face), configs)]
    for index, config in enumerate(configs):
        alone = [result.mask for result in skinseg_cli.segment(face, config, light=False)]
        assert np.array_equal([masks[index] for masks in together], alone)


def test_leaving_the_loop_ends_the_threads():
    for result in skinseg_cli.segment(DEMO, method="static", start=2):
        assert result.frame == 2
        assert engine_threads()
        break
    assert not engine_threads()


def test_a_program_may_exit_in_mid_video():
    script = f"""
import skinseg_cli
results = skinseg_cli.segment({str(DEMO)!r}, method="static", light=False)
print(next(results).metrics.cct_k)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout, done.stderr) == (0, "None\n", "")


def test_a_program_keeps_its_own_filters_handlers_and_pools():
    """ORT_DISABLE_TELEMETRY, the one variable that the package sets, is inherited from this process."""
    script = f"""
import gc, logging, os, signal, sys, warnings
import av, cv2, numba, onnxruntime, PIL.Image

def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    hooks = handlers, sys.unraisablehook, logging.root.handlers, warnings.filters
    limits = gc.get_threshold(), cv2.getNumThreads(), av.logging.get_level(), PIL.Image.MAX_IMAGE_PIXELS
    return repr((hooks, limits, dict(os.environ)))

numba.njit(lambda: 0)()  # whatever Numba itself sets up
before = state()
import skinseg_cli
list(skinseg_cli.segment({str(DEMO)!r}, end=2))
assert state() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)


def test_a_first_mask_teaches_the_tracker_a_colour_that_is_not_skin(tmp_path):
    pictures, masks = moving_patch(4)
    clip = write_clip(tmp_path / "in.mp4", pictures[..., [2, 0, 1]] * (masks[..., None] > 0))
    write_clip(tmp_path / "first.png", np.stack([masks[:1]] * 3, axis=-1), "-pix_fmt", "gray")
    *_, last = skinseg_cli.segment(clip, method="paper", init=tmp_path / "first.png")
    assert np.mean(last.mask == masks[-1]) > 0.98


def test_errors_are_raised_with_no_thread_left(tmp_path):
    with pytest.raises(skinseg_cli.UsageError, match="did you mean a_fg"):
        skinseg_cli.segment(DEMO, afg=0.5)
    with pytest.raises(skinseg_cli.SkinsegError, match=r"gone\.mp4"):
        next(skinseg_cli.segment(tmp_path / "gone.mp4"))
    with pytest.raises(skinseg_cli.UsageError, match="roi"):
        next(skinseg_cli.segment(DEMO, roi=(0, 0, 9999, 1)))
    assert not engine_threads()


@pytest.mark.parametrize(
    "image", [None, np.zeros((8, 8), np.uint8), np.zeros((8, 8, 3)), np.zeros((9, 8, 3), np.uint8)]
)
def test_a_bad_camera_frame_is_refused_and_the_next_one_works(image):
    camera, good = skinseg_cli.Segmenter(method="static", fps=10), np.zeros((8, 8, 3), np.uint8)
    camera.segment(good)
    with pytest.raises(skinseg_cli.UsageError, match="frame 1: "):
        camera.segment(image)
    assert camera.segment(good).time_s == 0.1


def test_a_region_may_be_an_array_but_only_of_four_whole_numbers():
    pictures, masks = moving_patch(1)
    result = skinseg_cli.Segmenter(method="static", light=False, roi=np.array([0, 0, 10, 64])).segment(pictures[0])
    assert np.array_equal(result.mask[:, :10], masks[0, :, :10])
    assert not result.mask[:, 10:].any()
    for roi in [(1, 2, 3), (0.5, 0, 10, 10)]:
        with pytest.raises(skinseg_cli.UsageError, match="four whole numbers"):
            skinseg_cli.Segmenter(method="static", roi=roi)


def test_the_networks_runtime_leaves_no_telemetry(tmp_path):
    settings = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    script = "import skinseg_cli.guide.network, onnxruntime"
    subprocess.run([sys.executable, "-c", script], env=settings | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())


def test_numpys_numbers_and_a_rate_in_text_are_taken(face):
    settings = {"a_fg": np.float64(0.5), "n": np.int64(10), "motion": np.True_, "method": "static"}
    segmenter = skinseg_cli.Segmenter(fps=np.float32(25), **settings)
    assert [segmenter.segment(np.zeros((8, 8, 3), np.uint8)).time_s for _ in range(2)] == [0, 0.04]
    assert len(list(skinseg_cli.segment(face, fps="30000/1001", end=2, **settings))) == 2
