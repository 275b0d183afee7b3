from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from skinseg_cli.config import Config
from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.label_colours import Legend
from skinseg_cli.media.labels import read_label
from skinseg_cli.scoring.clip_workers import Workers
from skinseg_cli.scoring.clips import find_clips, find_mask_clips
from skinseg_cli.scoring.evaluation import evaluate
from tests.conftest import DEMO, ROOT, ffmpeg, moving_patch, read_clip, skinseg, write_clip
from tests.scoring.labelled import add_clip, report, save

DEMO_LABELS = ROOT / "tests" / "data" / "demo_labels"
PAPER = ("--method", "paper", "--init", "prior")
STATIC = Config(method="static")


def grey_clip(path, masks):
    return write_clip(path, np.stack([masks] * 3, axis=-1))


@pytest.mark.parametrize("method", [PAPER, ()], ids=["paper", "default"])
def test_it_scores_exactly_the_masks_that_segment_writes(tmp_path, method):
    written = tmp_path / "demo.mp4"
    skinseg("segment", DEMO, "-o", written, *method)
    (clip,) = report("evaluate", DEMO, "--labels", DEMO_LABELS, *method)["clips"]
    labels = {int(path.stem): np.array(Image.open(path)) for path in sorted(DEMO_LABELS.glob("demo/*.png"))}
    masks = read_clip(written, *next(iter(labels.values())).shape[::-1]) >= 128
    assert [frame["frame"] for frame in clip["labelled"]] == list(labels)
    for frame in clip["labelled"]:
        mask, label = masks[frame["frame"]], labels[frame["frame"]]
        assert (frame["true_skin"], frame["false_skin"]) == (mask[label == 255].sum(), mask[label == 0].sum())
    assert (clip["frames"], clip["marked"]) == (len(masks), pytest.approx(masks.mean()))
    assert (clip["key_frames"] is None) == bool(method)

    from_file = evaluate(find_clips([DEMO], DEMO_LABELS, tmp_path), None).scores.mean
    alone = evaluate(find_mask_clips([tmp_path], DEMO_LABELS), None).scores.mean
    assert (from_file["f1"], from_file["flicker"]) == (clip["f1"], clip["flicker"])
    assert (alone["trace"], alone["flicker"]) == (clip["trace"], None)


def test_another_tools_masks_against_a_method_and_the_gate(tmp_path):
    truth = add_clip(tmp_path, "a")
    add_clip(tmp_path, "b")
    grey_clip(tmp_path / "theirs" / "a.mkv", np.roll(truth, 8, axis=2))  # a quarter of the square is missed
    for number in range(10):
        save(tmp_path / "theirs" / "b" / f"{number + 1}.png", truth[number] // 255)
    arguments = ("evaluate", "clips", "--labels", "labels", "--masks", "theirs", "--against", "static", "-j1")
    scores = report(*arguments, "--fail-under", "F1=0.875", cwd=tmp_path)
    assert [clip["f1"] for clip in scores["clips"]] == [0.75, 1]
    assert scores["mean"]["trace"] == pytest.approx((0.75 + 0.95 + 2) / 2)
    assert scores["against"]["mean"]["f1"] > 0.95
    assert scores["wins"]["trace"]["losses"] == 1

    failed = skinseg(*arguments, "--fail-under", "f1=0.9", status=1, cwd=tmp_path)
    assert "f1 is 0.8750, under 0.9" in failed.stderr
    assert "loses on 1" in failed.stdout


def test_stills_are_scored_one_by_one(tmp_path):
    pictures, masks = moving_patch(2)
    for name, picture, mask in [("right", pictures[0], masks[0]), ("wrong", pictures[1], 255 - masks[1])]:
        save(tmp_path / "images" / f"{name}.png", picture)
        save(tmp_path / "masks" / f"{name}.png", mask)
    scores = evaluate(find_clips([tmp_path]), STATIC, workers=Workers(1)).scores
    assert [clip.figures["f1"] for clip in scores.clips] == [1, 0]
    assert scores.mean["marked"] == pytest.approx(1 / 6)


def test_without_labels_it_measures_what_it_can_and_passes_no_gate(tmp_path):
    add_clip(tmp_path, "a", labelled=())
    done = skinseg("evaluate", tmp_path / "clips", "--method", "static", "--fail-under", "f1=0", status=1)
    assert done.stdout.splitlines()[0].split() == ["static", "labels", "marked", "flicker"]
    assert "No labels for a" in done.stderr
    assert "no label gives f1" in done.stderr


@pytest.mark.parametrize(
    ("name", "shape", "message"),
    [("10.png", (64, 96), "10.png: .* no such frame; its last is 9"), ("2.png", (96, 64), "2.png: .* 64x96, .* 96x64")],
)
def test_a_label_that_fits_no_frame_is_named(tmp_path, name, shape, message):
    add_clip(tmp_path, "a")
    save(tmp_path / "labels" / "a" / name, np.zeros(shape))
    with pytest.raises(SkinsegError, match=message):
        evaluate(find_clips([tmp_path]), STATIC)


@pytest.mark.parametrize(
    ("shape", "message"), [((9, 64, 96), "only 9"), ((11, 64, 96), "more masks"), ((10, 32, 48), "is 48x32")]
)
def test_masks_out_of_step_with_their_clip_are_refused(tmp_path, shape, message):
    add_clip(tmp_path, "a")
    masks = grey_clip(tmp_path / "theirs.mp4", np.zeros(shape, np.uint8))
    with pytest.raises(SkinsegError, match=f"theirs.mp4: .*{message}"):
        evaluate(find_clips([tmp_path], masks=masks), None)


def test_masks_need_no_clips_but_something_must_be_named(tmp_path):
    grey_clip(tmp_path / "theirs" / "a.mp4", add_clip(tmp_path, "a"))
    assert report("evaluate", "--masks", "theirs", "--labels", "labels", cwd=tmp_path)["mean"]["f1"] == 1
    assert "CLIPS" in skinseg("evaluate", "--labels", "labels", "--masks", status=2, cwd=tmp_path).stderr


def test_a_batchs_png_masks_are_scored_together_or_alone(tmp_path):
    add_clip(tmp_path, "a")
    skinseg("segment", "clips", "-o", "masks", "--format", "png", "--method", "static", cwd=tmp_path)
    expected = evaluate(find_clips([tmp_path / "clips"], tmp_path / "labels"), STATIC).scores.mean["f1"]
    for masks in ("masks", "masks/a"):
        clips = find_clips([tmp_path / "clips"], tmp_path / "labels", tmp_path / masks)
        assert evaluate(clips, None).scores.mean["f1"] == expected


def test_a_clip_is_not_taken_for_its_own_masks(tmp_path):
    add_clip(tmp_path, "a")
    done = skinseg("evaluate", "clips", "--labels", "labels", "--masks", status=1, cwd=tmp_path)
    assert "a.mp4: has several colours" in done.stderr


@pytest.mark.parametrize("gate", ["f1", "f2=0.5", "f1=0,8", "f1=nan", "flicker=0.1"])
def test_a_gate_that_could_never_work_is_bad_usage(gate):
    assert "--fail-under" in skinseg("evaluate", DEMO, "--fail-under", gate, status=2).stderr


def test_plots_take_any_name_and_replace_nothing_unasked(tmp_path):
    name = r"$\frac$ 顔 100%d"
    add_clip(tmp_path, name)
    arguments = ("evaluate", tmp_path, *PAPER, "--plots", tmp_path / "plots")
    assert "Warning" not in skinseg(*arguments).stderr
    drawn = {path.relative_to(tmp_path / "plots").as_posix() for path in (tmp_path / "plots").rglob("*.*")}
    assert drawn == {"worst.png", *(f"{name}/{kind}.png" for kind in ("trace", "colours", "parameters", "worst"))}
    assert "--force" in skinseg(*arguments, status=1).stderr
    skinseg("evaluate", tmp_path, "--method", "static", "--plots", tmp_path / "plots", "--force")
    assert not (tmp_path / "plots" / name / "parameters.png").exists()


def test_the_docs_export_recipe_numbers_the_frames_of_a_variable_rate_clip_rightly(tmp_path):
    pictures, _ = moving_patch()
    clip = write_clip(tmp_path / "a.mkv", pictures, "-vf", "setpts=N*N+3", "-fps_mode", "passthrough", "-c:v", "ffv1")
    page = (ROOT / "docs" / "evaluation.md").read_text(encoding="utf-8")
    recipe = next(line for line in page.splitlines() if line.startswith("ffmpeg -i clip")).split()[3:-1]
    ffmpeg("-i", clip, *recipe, tmp_path / "%06d.png")
    for exported in tmp_path.glob("*.png"):
        save(tmp_path / "labels" / "a" / exported.name, (np.array(Image.open(exported))[..., 0] > 128) * 255)
    (scores,) = evaluate(find_clips([clip], tmp_path / "labels"), STATIC).scores.clips
    assert [frame.counts.f1 for frame in scores.labelled] == [1] * 10


def test_cvats_export_is_read_as_it_comes_once_its_colours_are_declared(tmp_path):
    classes = add_clip(tmp_path, "a", labelled=())[6] // 255
    classes[:8], classes[20:24, 20:28] = 2, 0  # another class, and a hole in the skin
    for folder in ("SegmentationClass", "SegmentationObject"):
        colours = np.array([(0, 0, 0), (250, 50, 83), (250, 125, 87)])[classes]
        save(tmp_path / "labels" / "a" / folder / "frame_000006.png", colours)
    arguments = ("evaluate", tmp_path, "--method", "static")
    assert "250,50,83; 250,125,87" in skinseg(*arguments, status=1).stderr
    assert "no label has the colour" in skinseg(*arguments, "--skin-colour", "250,50,38", status=1).stderr
    declared = ("--skin-colour", "#FA3253", "--dont-care-colour", "250, 125, 87")
    scores = report(*arguments, *declared, "--fail-under", "outline-f1=0.5")
    (frame,) = scores["clips"][0]["labelled"]
    assert (frame["frame"], frame["true_skin"], frame["false_skin"]) == (6, 32 * 32 - 32, 32)
    assert frame["true_background"] == 96 * 56 - 32 * 32
    assert scores["mean"]["holes_marked"] == frame["holes_marked"] == 1
    assert scores["mean"]["outline_f1"] == pytest.approx(2 * 124 / (2 * 124 + 24))  # the hole's 24 are missed
    assert report("tune-alpha", *arguments[1:], *declared, "--metric", "f1")["best"]["f1"] == frame["f1"]


@pytest.mark.parametrize(
    "options",
    [
        ("--skin-colour", "256"),
        ("--skin-colour", "1,2"),
        ("--dont-care-colour", "1"),
        ("--skin-colour", "1", "--dont-care-colour", "1"),
        ("--mask-colour", "1"),
    ],
)
def test_a_legend_that_could_never_work_is_bad_usage(options):
    assert options[0] in skinseg("evaluate", DEMO, *options, status=2).stderr


@pytest.mark.parametrize("video", [False, True], ids=["pictures", "video"])
@pytest.mark.parametrize(
    ("colours", "skin"),
    [
        ([(90,) * 3, (170,) * 3, (40,) * 3], None),  # a matte
        ([(0, 0, 0), (128, 0, 0), (0, 0, 0)], None),
        ([(0, 0, 0), (1, 1, 1), (2, 2, 2)], (1,)),
        ([(0, 0, 0), (255, 0, 0), (0, 255, 0)], (255, 0, 0)),
    ],
)
def test_another_tools_classes_are_never_merged_or_lost(tmp_path, colours, skin, video):
    classes = add_clip(tmp_path, "a") // 255
    classes[:, :8] = 2
    pictures = np.uint8(colours)[classes]
    if video:
        write_clip(tmp_path / "theirs" / "a.mkv", pictures, "-c:v", "ffv1", "-pix_fmt", "gbrp")
    for number, picture in enumerate([] if video else pictures):
        save(tmp_path / "theirs" / "a" / f"{number}.png", picture)
    (clip,) = find_clips([tmp_path], masks=tmp_path / "theirs")
    if skin:
        with pytest.raises(SkinsegError, match="--mask-colour"):
            evaluate([clip], None)
        clip = replace(clip, mask_legend=Legend((skin,)))
    assert evaluate([clip], None).scores.mean["f1"] == 1


def test_the_docs_recipe_turns_one_colour_of_several_into_a_plain_mask(tmp_path):
    classes = np.arange(3).repeat(8) * np.ones((8, 1), int)
    save(tmp_path / "classes.png", np.array([(0, 0, 0), (250, 50, 83), (250, 60, 87)])[classes])
    page = (ROOT / "docs" / "evaluation.md").read_text(encoding="utf-8")
    ffmpeg(*next(line for line in page.splitlines() if line.startswith("ffmpeg -i classes")).split()[1:], cwd=tmp_path)
    assert np.array_equal(read_label(tmp_path / "mask.png"), (classes == 1) * 255)
