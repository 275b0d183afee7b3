"""Which painted frames reach which video and frame, and what is said of those that reach none."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import moving_patch, read_clip, skinseg, write_clip
from engine_support import STATIC, listing, stamps

import skinseg_cli
from skinseg_cli.batch.corrections import assign_corrections
from skinseg_cli.batch.job import Job
from skinseg_cli.media.source import Source


def paint(path, shape=(64, 96), level=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.full(shape, level, np.uint8))
    return path


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "shelf/a.mp4", moving_patch(6)[0])


def marked(path, **options):
    return {r.frame: bool(r.mask.any()) for r in skinseg_cli.segment(path, method="static", light=False, **options)}


def test_frames_keep_their_numbers_under_start(clip, tmp_path):
    for number in (0, 3, 5):
        paint(tmp_path / f"fixes/{number:04}.png")
    assert marked(clip, corrections=tmp_path / "fixes", start=2, end=5) == {2: True, 3: False, 4: False}
    options = ("--corrections", tmp_path / "fixes", "--start", 2, "--end", 5)
    done = skinseg("segment", clip, *STATIC, *options, "-o", tmp_path / "out.mp4")
    assert "passed over 2 correction(s) outside frames 2 to 4" in done.stderr


def test_a_sequence_goes_by_its_own_numbers(tmp_path):
    for number, rgb in enumerate(moving_patch(3)[0], 1001):
        cv2.imwrite(str(tmp_path / f"plate.{number}.png"), rgb[..., ::-1])
    paint(tmp_path / "fixes/1002.png")
    assert marked(tmp_path / "plate.%04d.png", corrections=tmp_path / "fixes") == {1001: True, 1002: False, 1003: False}
    paint(tmp_path / "fixes/1.png")
    with pytest.raises(skinseg_cli.SkinsegError, match=r"1\.png: .* has no frame 1; those read are 1001 to 1003"):
        marked(tmp_path / "plate.%04d.png", corrections=tmp_path / "fixes")


@pytest.mark.parametrize(
    ("name", "shape", "options", "message"),
    [
        ("5.png", (32, 48), {}, r"5\.png: the correction is 48x32, but the video is 96x64"),
        ("6.png", (64, 96), {}, r"6\.png: .* has no frame 6"),
        ("6.png", (64, 96), {"end": 100}, r"6\.png: .* has no frame 6"),
        ("neck.png", (64, 96), {}, r"neck\.png: a label is named by its frame's number"),
    ],
)
def test_a_correction_that_cannot_be_used_is_named(clip, tmp_path, name, shape, options, message):
    paint(tmp_path / "fixes" / name, shape)
    with pytest.raises(skinseg_cli.SkinsegError, match=message):
        marked(clip, corrections=tmp_path / "fixes", **options)


def test_one_past_the_end_leaves_no_output_and_none_is_overwritten(clip, tmp_path):
    late = paint(tmp_path / "fixes/6.png")
    command = ("segment", clip, *STATIC, "--corrections", late.parent, "--force", "-o")
    assert "6.png" in skinseg(*command, tmp_path / "out.mp4", status=1).stderr
    assert "this is an input" in skinseg(*command, late, status=2).stderr
    assert listing(tmp_path) == ["fixes/6.png", "shelf/a.mp4"]


def test_a_new_or_changed_correction_redoes_its_video_alone(clip, tmp_path):
    write_clip(tmp_path / "shelf/2019/b.mp4", moving_patch(6)[0])
    out = tmp_path / "out"
    command = ("segment", clip.parent, *STATIC, "-o", out, "--metrics", out, "-j", 1)
    skinseg(*command)
    for number in (4, 2):
        before = stamps(out)
        paint(tmp_path / f"fixes/2019/b/{number}.png")
        skinseg(*command, "--corrections", tmp_path / "fixes")
        changed = {path.name for path, stamp in stamps(out).items() if stamp != before[path]}
        assert {name for name in changed if not name.startswith(".")} == {"b.mp4", "b.csv"}
        assert [mask.max() > 127 for mask in read_clip(out / "2019/b.mp4")] == [True] * number + [False] * (6 - number)


@pytest.mark.parametrize("slip", ["no corrections", "other settings", "a retouched picture"])
def test_a_correction_is_no_licence_to_replace_other_work(clip, tmp_path, slip):
    out, fixes = tmp_path / "out", ("--corrections", tmp_path / "fixes")
    command = ("segment", clip.parent, *STATIC, "-o", out, "--format", "png")
    paint(tmp_path / "fixes/a/4.png")
    skinseg(*command, *fixes)
    paint(tmp_path / "fixes/a/2.png")
    if slip == "a retouched picture":
        paint(out / "a/matte.0001.png", level=255)
    before = stamps(out)
    options = {"no corrections": (), "other settings": (*fixes, "--grow", 1)}.get(slip, fixes)
    assert "--force replaces it" in skinseg(*command, *options, status=1).stderr
    assert stamps(out) == before


def test_each_title_of_a_disc_has_its_folder_and_strays_are_told(tmp_path):
    jobs = [Job(Source(tmp_path / "Film.iso", title), {}, skinseg_cli.Config()) for title in (1, 2)]
    names, second = [Path("Film")] * 2, paint(tmp_path / "Film.title02/7.png")
    paint(tmp_path / "Film/3.png")
    corrected, (note,) = assign_corrections(tmp_path, jobs, names)
    assert [job.options.corrections for job in corrected] == [(), ((7, second),)]
    assert note.endswith(str(tmp_path / "Film"))
    assert assign_corrections(tmp_path, jobs[1:], names[1:])[0][0].options.corrections == ((7, second),)
    paint(tmp_path / "3.png")
    with pytest.raises(skinseg_cli.UsageError, match="among several videos"):
        assign_corrections(tmp_path, jobs, names)


def test_a_folder_without_corrections_is_told(tmp_path):
    (tmp_path / "neck.psd").touch()
    job = Job(Source(tmp_path / "a.mp4"), {}, skinseg_cli.Config())
    assert assign_corrections(tmp_path, [job], [Path("a")])[1] == [f"{tmp_path} holds no corrections"]
