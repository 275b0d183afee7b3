"""What is found, what it is called, and what is refused before any work."""

import subprocess
import sys

import pytest
from conftest import ffmpeg, moving_patch, skinseg, write_clip

from skinseg_cli.batch.discovery import Discovery
from skinseg_cli.errors import SkinsegError, UsageError
from tests.batch.engine_support import outcomes, plan


@pytest.fixture(autouse=True)
def shelf(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = "a.mp4 a.srt a.txt cover.jpg .hidden.mp4 .trash/b.mp4 deep/er/v1.2.AVI"
    for name in names.split():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).touch()
    return tmp_path / "in"


def names(made):
    return [[str(path) for path in job.outputs.values()] for job in made.jobs]


def test_a_tree_is_mirrored_and_what_is_passed_over_is_noted(shelf):
    (shelf / "deep" / "loop").symlink_to(shelf)
    (shelf / "gone.mov").symlink_to("nowhere")
    made = plan(shelf, masks="out", metrics="tables", overlay="out", mask_format="mkv")
    assert names(made) == [
        ["out/a.mkv", "tables/a.csv", "out/a.overlay.mp4"],
        ["out/deep/er/v1.2.mkv", "tables/deep/er/v1.2.csv", "out/deep/er/v1.2.overlay.mp4"],
    ]
    assert [path.name for path, _ in made.failures] == ["gone.mov"]
    pictures, others = made.notes
    assert "cover.jpg" in pictures
    assert "%04d" in pictures
    assert "1 file(s)" in others


def test_stills_and_sequences_can_be_named_in_a_batch(shelf):
    (shelf / "plate.1001.png").touch()
    (shelf / "take #1.jpg").touch()
    made = plan(shelf / "cover.jpg", shelf / "take #1.jpg", shelf / "plate.%04d.png", masks="out")
    assert names(made) == [["out/cover.png"], ["out/take #1.png"], ["out/plate.mp4"]]


def test_a_last_slash_makes_a_folder_of_any_name(shelf):
    assert names(plan(shelf / "a.mp4", masks="v1.0/", mask_format="png")) == [["v1.0/a/matte.%04d.png"]]


def test_one_video_may_have_both_files_and_folders_as_outputs(shelf):
    made = plan(shelf / "a.mp4", masks="out", metrics="m.csv", overlay="seen/", mask_format="mkv")
    assert (names(made), made.is_batch) == ([["out/a.mkv", "m.csv", "seen/a.overlay.mp4"]], False)


@pytest.mark.parametrize(
    ("name", "output", "span", "expected"),
    [
        ("plate.%04d.png", "matte.png", {}, "matte.%04d.png"),
        ("plate.%04d.png", "matte.png", {"start": 1001, "end": 1002}, "matte.png"),
        ("plate.1001.png", "matte.####.png", {}, "matte.1001.png"),
        ("plate.1001.png", "matte.png", {}, "matte.png"),
        ("shot #.png", "out", {}, "out/shot _.png"),
    ],
)
def test_pngs_take_their_sources_numbers(shelf, name, output, span, expected):
    (shelf / "plate.1001.png").touch()
    (shelf / "shot #.png").touch()
    assert names(plan(shelf / name, masks=output, span=span)) == [[expected]]


@pytest.mark.parametrize("name", ["my%20dog.png", "100%done.png", "take #1.png", "##tag.png"])
def test_a_sign_within_a_word_is_no_place_for_a_number(tmp_path, name):
    still = write_clip(tmp_path / "still.bmp", moving_patch(1)[0], "-update", "1")
    assert outcomes(still, masks=tmp_path / name) == ["written"]
    assert (tmp_path / name).exists()


def test_an_option_is_not_taken_for_an_outputs_name(shelf):
    assert "'--metrics'" in skinseg("segment", shelf, "-o", "out", "--metrics", "--force", status=2).stderr


def test_planning_loads_no_kernels():
    script = "import sys, skinseg_cli.batch.plan, skinseg_cli.batch.resume; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_our_own_outputs_are_not_inputs(tmp_path):
    clip = write_clip(tmp_path / "films" / "a.mkv", moving_patch(2)[0])
    assert outcomes(clip, masks=clip.with_name("single.mp4")) == ["written"]
    for expected in ("written", "skipped"):
        for mask_format in ("mov", "png"):
            options = {"masks": clip.parent, "mask_format": mask_format}
            assert outcomes(clip.parent, **options) == [expected]
    (note,) = plan(clip.parent, masks=clip.parent, mask_format="mov").notes
    assert "single.mp4" in note
    assert "a.mov" not in note


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".mov"])
def test_a_video_that_only_inherited_our_tag_is_taken(tmp_path, suffix):
    clip, ours = write_clip(tmp_path / "a.mkv", moving_patch(2)[0]), tmp_path / "edits" / f"ours{suffix}"
    outcomes(clip, overlay=ours)
    ffmpeg("-i", ours, "-vf", "hflip", ours.with_stem("flipped"))
    ffmpeg("-i", ours, "-f", "lavfi", "-i", "sine=d=0.1", "-c:v", "copy", ours.with_stem("dubbed"))
    ffmpeg("-i", ours, "-c", "copy", "-metadata", "comment=skinseg test clip", ours.with_stem("noted"))
    assert [job.source.path.stem for job in plan(ours.parent, masks="out").jobs] == ["dubbed", "flipped", "noted"]


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ("VIDEO_TS.IFO VTS_01_0.IFO", ["x/extra", "x/more/b"]),
        ("VIDEO_TS.IFO VTS_01_0.IFO VTS_01_1.VOB trailer.vob", ["x", "x/extra", "x/more/b", "x/trailer"]),
        ("video_ts/video_ts.ifo video_ts/inside.mp4", ["x", "x/extra", "x/more/b", "x/video_ts/inside"]),
    ],
)
def test_a_discs_files_hide_no_video_beside_them(tmp_path, files, found):
    for name in ["extra.mp4", "more/b.avi", *files.split()]:
        (tmp_path / "discs" / "x" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "discs" / "x" / name).touch()
    search = Discovery()
    search.add(tmp_path / "discs")
    assert sorted(name.as_posix() for _, name in search.found) == found


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        (["."], {"masks": "in"}, "a.mp4: this is an input"),
        (["a.mp4"], {"masks": "in/deep/../a.mp4", "force": True}, "this is an input"),
        (["p.%d.png"], {"masks": "in/p.%04d.png", "force": True}, "p.1.png: this is an input"),
        ([".", "a.txt"], {"masks": "out"}, "a.mp4 and .*a.txt would both be written to out/a.mp4"),
        (["a.mp4"], {"masks": "m.mp4", "overlay": "./m.mp4"}, "need a file each"),
        (["a.mp4"], {"masks": "m.avi"}, "must end in .mp4 or"),
        (["a.mp4"], {"masks": "m.mp4", "mask_format": "mkv"}, "does not agree with --format"),
        (["a.mp4"], {"metrics": "m.csv", "soft": True}, "give -o"),
        (["a.mp4"], {}, "nothing to write"),
        (["."], {"masks": "out", "metrics": "m.csv"}, "m.csv: a batch needs a folder"),
        (["."], {"masks": "m.mp4"}, "by its pattern"),
        (["p.1.png", "cover.jpg"], {"masks": "m.mp4"}, "by its pattern"),
    ],
)
def test_refusals(shelf, inputs, options, message):
    (shelf / "p.1.png").touch()
    with pytest.raises(UsageError, match=message):
        plan(*(shelf / name for name in inputs), **options)


def test_a_folder_without_videos_is_an_error_that_says_what_it_held(shelf):
    (shelf / "a.mp4").unlink()
    (shelf / "deep" / "er" / "v1.2.AVI").unlink()
    with pytest.raises(SkinsegError, match=r"no videos found.*image sequence"):
        plan(shelf, masks="out")
