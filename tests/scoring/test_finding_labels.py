import pytest

from skinseg_cli.errors import SkinsegError
from skinseg_cli.scoring.clips import find_clips


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def labels_of(clips):
    return {clip.name: sorted(clip.labels) for clip in clips}


def test_labels_follow_the_tree_however_they_are_padded_and_litter_is_passed_over(tmp_path):
    touch(tmp_path, "clips/a.b.mp4", "clips/day 2/a.MKV", "clips/bare.mp4", "clips/a.srt", "clips/cover.jpg")
    touch(tmp_path / "labels", "a.b/7.png", "a.b/000010.PNG", "a.b/7.xcf", "a.b/._7.png", "a.b/Thumbs.db")
    touch(tmp_path / "labels", "day 2/a/0.png", "README.txt", "__MACOSX/a.b/7.png")
    (tmp_path / "labels" / "loop").symlink_to(".")
    expected = {"a.b": [7, 10], "bare": [], "day 2/a": [0]}
    assert labels_of(find_clips([tmp_path / "clips"], tmp_path / "labels")) == expected
    assert labels_of(find_clips([tmp_path])) == expected
    assert labels_of(find_clips([tmp_path / "clips/a.b.mp4"], tmp_path / "labels")) == {"a.b": [7, 10]}


def test_only_the_classes_of_cvats_export_are_labels(tmp_path):
    touch(tmp_path, "clips/a.mp4", "labels/a/labelmap.txt", "labels/a/SegmentationClass/frame_000006.png")
    touch(tmp_path / "labels/a", "SegmentationObject/frame_000006.png", "JPEGImages/frame_000007.jpg")
    assert labels_of(find_clips([tmp_path])) == {"a": [6]}


def test_stills_find_their_masks_with_or_without_being_told(tmp_path):
    touch(tmp_path, "images/a.jpg", "images/7.jpg", "masks/a.png", "masks/7.png")
    for path, labels in [("", None), ("", tmp_path / "masks"), ("images", tmp_path / "masks")]:
        assert labels_of(find_clips([tmp_path / path], labels)) == {"7": [0], "a": [0]}


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("labels/typo/3.png", "typo/3.png: no clip"),
        ("labels/typo/SegmentationClass/3.png", "SegmentationClass/3.png: no clip"),
        ("labels/3.png", "labels/3.png: no clip"),
        ("labels/a/more/3.png", "more/3.png: no clip"),
        ("labels/a/frame_3.png", "frame_3.png: .* number"),
        ("labels/a/-1.png", "-1.png: .* number"),
        ("labels/a/001.png", "same frame as 001.png"),
        ("labels/a/3.xcf", "3.xcf: .* export"),
        ("labels/a/3.gif", "3.gif: .* export"),
        ("clips/a.mov", "same name"),
    ],
)
def test_no_label_is_skipped_in_silence(tmp_path, extra, message):
    touch(tmp_path, "clips/a.mp4", "labels/a/1.png", extra)
    with pytest.raises(SkinsegError, match=message):
        find_clips([tmp_path / "clips"], tmp_path / "labels")


@pytest.mark.parametrize(
    ("clips", "labels", "masks", "message"),
    [
        ("absent", "labels", None, "absent: No such"),
        ("empty", "labels", None, "empty: holds no"),
        ("clips", "absent", None, "absent: No such"),
        ("clips", "empty", None, "a.mp4: has no labels"),
        ("clips", "labels/a/1.png", None, "takes a folder"),
        ("clips/b.mp4", "labels", None, "b.mp4: has no labels"),
        ("clips", "labels", "masks", r"b.mp4: expected one file of masks.* none"),
        ("clips", "labels", "masks/a.mkv", "not a folder"),
    ],
)
def test_what_is_missing_is_named(tmp_path, clips, labels, masks, message):
    touch(tmp_path, "clips/a.mp4", "clips/b.mp4", "labels/a/1.png", "masks/a.mkv", "empty/.keep")
    with pytest.raises(SkinsegError, match=message):
        find_clips([tmp_path / clips], tmp_path / labels, masks and tmp_path / masks)
