"""Which outputs a second run keeps, refuses and replaces."""

import os
import shutil

import pytest
from conftest import moving_patch, write_clip

from skinseg_cli.batch.resume import complete
from skinseg_cli.config import Config
from skinseg_cli.errors import SkinsegError
from tests.batch.engine_support import listing, outcomes, plan, stamps

OTHER = Config(method="static", K=0.2)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder, (pictures, _) = tmp_path_factory.mktemp("clips"), moving_patch(4)
    write_clip(folder / "a.y4m", pictures, "-pix_fmt", "yuv420p")
    pictures[3] = pictures[0, 0, 0]
    write_clip(folder / "b.y4m", pictures, "-pix_fmt", "yuv420p")
    return folder


@pytest.fixture
def shelf(clips, tmp_path):
    return shutil.copytree(clips, tmp_path / "in")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.parametrize("mask_format", ["mp4", "mkv", "mov", "png"])
def test_finished_outputs_survive_moving_the_sources_and_force(shelf, out, mask_format):
    options = {"masks": out, "metrics": out, "overlay": out, "mask_format": mask_format}
    assert outcomes(shelf, **options) == ["written"] * 2
    before = stamps(out)
    moved = shutil.copytree(shelf, shelf.with_name("moved"), copy_function=shutil.copy)
    assert outcomes(moved, force=True, **options) == ["skipped"] * 2
    assert stamps(out) == before


@pytest.mark.parametrize("kind", ["masks", "metrics", "overlay"])
def test_one_changed_byte_is_another_source_and_force_replaces_only_that(shelf, out, kind):
    outcomes(shelf, **{kind: out})
    content = bytearray((shelf / "b.y4m").read_bytes())
    content[len(content) // 3] ^= 1
    (shelf / "b.y4m").write_bytes(content)
    before = stamps(out)
    kept, refused = outcomes(shelf, **{kind: out})
    assert kept == "skipped"
    assert "--force replaces it" in refused
    assert stamps(out) == before
    assert outcomes(shelf, force=True, **{kind: out}) == ["skipped", "written"]
    assert outcomes(shelf, **{kind: out}) == ["skipped"] * 2


@pytest.mark.parametrize("change", [{"config": OTHER}, {"soft": True}, {"span": {"end": 2}}])
def test_other_settings_are_not_finished(shelf, out, change):
    outcomes(shelf, masks=out)
    assert all("with these settings" in outcome for outcome in outcomes(shelf, masks=out, **change))


def test_running_again_with_partial_does_only_the_truncated_video(shelf, out):
    cut = write_clip(shelf / "c.avi", moving_patch(20)[0], "-c:v", "rawvideo", "-pix_fmt", "yuv420p")
    cut.write_bytes(cut.read_bytes()[:-50_000])
    assert "--partial" in outcomes(shelf, masks=out, metrics=out)[2]
    assert outcomes(shelf, masks=out, metrics=out, span={"partial": True}) == ["skipped", "skipped", "written"]
    assert "with these settings" in outcomes(shelf, masks=out, metrics=out)[2]


def test_each_output_answers_for_itself(shelf, out):
    outcomes(shelf, masks=out)
    masks = stamps(out)
    assert outcomes(shelf, masks=out, metrics=out) == ["written"] * 2
    assert masks.items() < stamps(out).items()
    outcomes(shelf, masks=out, config=OTHER, force=True)
    assert all(".csv: exists" in outcome for outcome in outcomes(shelf, masks=out, metrics=out, config=OTHER))


@pytest.mark.parametrize("name", ["a.mp4", "a.csv"])
def test_an_output_cut_short_since_is_not_finished(shelf, out, name):
    outcomes(shelf, masks=out, metrics=out)
    (out / name).write_bytes((out / name).read_bytes()[:-20])
    assert f"{name}: exists" in outcomes(shelf, masks=out, metrics=out)[0]


def test_a_sequence_killed_among_its_renames_is_completed(shelf, out):
    outcomes(shelf, masks=out, mask_format="png")
    whole = listing(out)
    (out / "a" / "matte.0003.png").unlink()
    assert outcomes(shelf, masks=out, mask_format="png") == ["written", "skipped"]
    assert listing(out) == whole


@pytest.mark.parametrize("kind", ["masks", "metrics"])
def test_a_skipped_video_can_still_be_summarised(shelf, out, kind):
    outcomes(shelf, **{kind: out})
    reports = [complete(job, count=True) for job in plan(shelf, **{kind: out}).jobs]
    assert [(r.status, r.totals.frames, r.totals.frames_without_skin) for r in reports] == [
        ("skipped", 4, 0),
        ("skipped", 4, 1),
    ]


def test_a_single_output_needs_force_even_if_it_appears_during_the_run(shelf, out):
    path = out.with_suffix(".mp4")
    (job,) = plan(shelf / "a.y4m", masks=path, metrics=out.with_suffix(".csv")).jobs
    path.write_text("mine")
    for step in (lambda: complete(job), lambda: plan(shelf / "a.y4m", masks=path)):
        with pytest.raises(SkinsegError, match="already exists"):
            step()
    assert path.read_text() == "mine"
    assert not out.with_suffix(".csv").exists()
    assert outcomes(shelf / "a.y4m", masks=path, force=True) == ["written"]


def test_forcing_a_sequence_drops_our_stale_frames_but_nobody_elses(shelf, out):
    pattern = out / "m.%d.png"
    outcomes(shelf / "a.y4m", masks=pattern)
    (out / "m.9.png").write_text("mine")
    outcomes(shelf / "a.y4m", masks=pattern, span={"end": 1}, force=True)
    assert listing(out) == ["m.0.png", "m.1.png", "m.2.png", "m.3.png", "m.9.png"]
    outcomes(write_clip(shelf / "short.mp4", moving_patch(2)[0]), masks=pattern, force=True)
    assert listing(out) == ["m.0.png", "m.1.png", "m.9.png"]


def test_redoing_part_of_a_batchs_sequence_touches_only_that_part(shelf, out):
    options = {"masks": out, "mask_format": "png"}
    outcomes(shelf / "a.y4m", **options)
    (out / "a" / "matte.0100.png").write_text("mine")
    assert outcomes(shelf / "a.y4m", **options) == ["skipped"]
    before, part = stamps(out), {"span": {"start": 1, "end": 3}, "force": True}
    assert outcomes(shelf / "a.y4m", **options, **part) == ["written"]
    after = stamps(out)
    assert before.keys() == after.keys()
    changed = sorted(path.name for path in before if before[path] != after[path] and path.suffix == ".png")
    assert changed == ["matte.0001.png", "matte.0002.png"]
    assert outcomes(shelf / "a.y4m", **options, **part) == ["skipped"]


def test_forcing_a_batchs_sequence_drops_our_surplus_frames_but_nobody_elses(shelf, out):
    outcomes(shelf / "a.y4m", masks=out, mask_format="png")
    (out / "a" / "matte.0100.png").write_text("mine")
    write_clip(shelf / "a.y4m", moving_patch(2)[0], "-pix_fmt", "yuv420p")
    assert outcomes(shelf / "a.y4m", masks=out, mask_format="png", force=True) == ["written"]
    assert listing(out / "a")[1:] == ["matte.0000.png", "matte.0001.png", "matte.0100.png"]


def test_forcing_what_may_be_a_part_keeps_the_other_frames(shelf, out):
    masks, plates = out / "matte.%04d.png", shelf / "plate.%04d.png"
    outcomes(shelf / "a.y4m", masks=masks)
    before = listing(out)
    write_clip(shelf / "a.y4m", moving_patch(2)[0], "-pix_fmt", "yuv420p")
    write_clip(plates, moving_patch(1)[0], "-start_number", "1")
    assert outcomes(shelf / "a.y4m", masks=masks, span={"partial": True}, force=True) == ["written"]
    assert outcomes(plates, masks=masks, force=True) == ["written"]
    assert listing(out) == before
    assert len(before) > 2


def test_completing_a_sequence_never_replaces_a_frame_that_was_painted(shelf, out):
    outcomes(shelf / "a.y4m", masks=out, mask_format="png")
    (out / "a" / "matte.0003.png").unlink()
    painted = (out / "a" / "matte.0001.png").read_bytes() + b"and its tag kept"
    (out / "a" / "matte.0001.png").write_bytes(painted)
    assert "--force replaces it" in outcomes(shelf / "a.y4m", masks=out, mask_format="png")[0]
    assert (out / "a" / "matte.0001.png").read_bytes() == painted


def test_a_name_that_is_not_utf8_is_resumed(shelf, out):
    clip = (shelf / "a.y4m").rename(shelf / os.fsdecode(b"caf\xe9.y4m"))
    assert [outcomes(clip, metrics=out) for _ in range(2)] == [["written"], ["skipped"]]
