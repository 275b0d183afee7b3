"""`train-prior`: its counts, its choice of K, and the command."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from skinseg_cli.colour.prior import load_prior
from skinseg_cli.errors import SkinsegError
from skinseg_cli.fitting.prior_fit import CANDIDATES, choose_point, count_colours, fit_prior
from skinseg_cli.fitting.train_prior import train_prior
from skinseg_cli.fitting.training_pictures import find_training_pictures
from tests.conftest import moving_patch, skinseg

PICTURES, MASKS = moving_patch(frames=6)


def plain_counts(rgb):
    return np.histogramdd(rgb.reshape(-1, 3), [32] * 3, [(0, 256)] * 3)[0]


def save_plainly(array, stem):
    Image.fromarray(array).save(f"{stem}.png")


def labelled_folder(folder, pictures=PICTURES, masks=MASKS, save_picture=save_plainly, save_mask=save_plainly):
    for name, arrays, save in (("images", pictures, save_picture), ("masks", masks, save_mask)):
        (folder / name).mkdir(parents=True)
        for number, array in enumerate(arrays):
            save(array, folder / name / str(number))
    return folder


def trained(folder):
    return train_prior(find_training_pictures([folder], []))[0]


@given(st.integers(0, 2**32 - 1), st.integers(1, 40), st.integers(1, 40))
def test_counts_match_numpy_and_leave_out_dont_care(seed, height, width):
    random = np.random.default_rng(seed)
    rgb = random.integers(0, 256, (height, width, 3), np.uint8)
    mask = random.choice(np.uint8([0, 128, 255]), (height, width))
    assert np.array_equal(count_colours(rgb, mask), [plain_counts(rgb[mask == label]) for label in (255, 0)])


def test_the_curve_classifies_each_fold_by_the_others():
    folds = np.zeros((2, 2, 32, 32, 32))
    folds[0, :, 0, 0, :3] = [(8, 2, 0), (2, 8, 20)]
    folds[1, :, 0, 0, :4] = [(6, 1, 0, 3), (3, 7, 20, 0)]
    prior, roc = fit_prior(folds)
    assert prior.p_fg == 20 / 80
    # Odds from the other fold: 6/3, 1/7 and 0 for the first; 8/2, 2/8, 0 and an unseen colour for the second.
    for threshold, skin, background in [(0.1, 17, 20), (0.2, 15, 12), (1, 14, 5), (3, 6, 3), (5, 0, 0)]:
        point = np.searchsorted(CANDIDATES, threshold)
        assert (roc.skin_rates[point], roc.false_alarms[point]) == pytest.approx((skin / 20, background / 60))


@pytest.mark.parametrize(
    ("skin_rates", "false_alarms", "chosen"),
    [
        ([1, 0.95, 0.9, 0.84], [1, 0.24, 0.1, 0.01], 2),  # the last is the better bend, but breaks the rule
        ([1, 0.9, 0.8, 0.5], [1, 0.5, 0.3, 0.1], 2),  # none meets it
        ([1, 1, 1, 1, 0], [1, 0, 0, 0, 0], 2),  # the middle of equals
    ],
)
def test_the_papers_rule(skin_rates, false_alarms, chosen):
    assert choose_point(np.array(skin_rates), np.array(false_alarms)) == chosen


def test_the_command_stores_the_plain_histograms_and_a_threshold_that_separates(tmp_path):
    (tmp_path / "empty").mkdir()
    wall = np.full((10, 20, 3), 90, np.uint8)
    save_plainly(wall, tmp_path / "empty" / "wall")
    arguments = (labelled_folder(tmp_path / "set"), "--no-skin", tmp_path / "empty", "-o", tmp_path / "prior.npz")
    done = skinseg("train-prior", *arguments, "--roc", tmp_path / "roc.png")
    assert "100.0% of skin found, 0.0% false alarms" in done.stdout
    assert not done.stderr
    prior = load_prior(tmp_path / "prior.npz")
    skin, background = plain_counts(PICTURES[MASKS == 255]), plain_counts(PICTURES[MASKS == 0]) + plain_counts(wall)
    assert np.allclose(prior.skin, skin / skin.sum())
    assert np.allclose(prior.background, background / background.sum())
    assert prior.p_fg == pytest.approx(skin.sum() / (MASKS.size + 200))
    assert (tmp_path / "roc.png").read_bytes().startswith(b"\x89PNG")
    assert "--force" in skinseg("train-prior", *arguments, status=1).stderr


def test_the_command_says_when_no_threshold_meets_the_rule(tmp_path):
    folder = labelled_folder(tmp_path, pictures=np.full_like(PICTURES, 100))
    assert "nearest point" in skinseg("train-prior", folder, "-o", tmp_path / "prior.npz").stderr


def test_folders_of_folders_are_searched_and_no_picture_counts_twice(tmp_path):
    sets = [labelled_folder(tmp_path / "skin" / name) for name in "ab"]
    for name in ("rooms", "rooms/a/images", "rooms/b"):
        (tmp_path / name).mkdir(parents=True)
        save_plainly(PICTURES[0], tmp_path / name / "wall")
    pictures = find_training_pictures([tmp_path / "skin"], [tmp_path / "rooms"])
    assert pictures[:12] == find_training_pictures(sets, [])
    assert [mask for _, mask in pictures[12:]] == [None] * 3
    for labelled, no_skin, message in [
        (["skin", "skin/b"], [], "b: given twice"),
        (["skin", "rooms/a"], [], "a: expected images/ and masks/"),
        (["skin/a"], ["skin/b"], "b: holds masks/"),
        (["absent"], [], "absent: No such"),
    ]:
        with pytest.raises(SkinsegError, match=message):
            find_training_pictures([tmp_path / name for name in labelled], [tmp_path / name for name in no_skin])


def test_any_two_pictures_with_skin_fall_in_different_folds(tmp_path):
    masks = MASKS * np.uint8([1, 0, 0, 0, 0, 1])[:, None, None]
    assert trained(labelled_folder(tmp_path, masks=masks)).p_fg == pytest.approx(2 * 32 * 32 / MASKS.size)


def save_turned(array, stem):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(array)).save(f"{stem}.png", exif=exif)


def save_with_palette(mask, stem):
    image = Image.fromarray(mask // 255)
    image.putpalette([0, 0, 0, 128, 0, 0])
    image.save(f"{stem}.png")


@pytest.mark.parametrize(
    "ways",
    [
        {"save_mask": lambda mask, stem: save_plainly(mask // 255, stem)},
        {"save_mask": lambda mask, stem: save_plainly(np.dstack([mask] * 3), stem)},
        {"save_mask": lambda mask, stem: Image.fromarray(mask).save(f"{stem}.jpg")},
        {"save_mask": save_with_palette},
        {"save_picture": save_turned},
    ],
)
def test_files_as_people_save_them_give_the_same_prior(tmp_path, ways):
    clean, other = trained(labelled_folder(tmp_path / "clean")), trained(labelled_folder(tmp_path / "other", **ways))
    assert np.array_equal(other.skin, clean.skin)
    assert np.array_equal(other.background, clean.background)
    assert (other.K, other.p_fg) == (clean.K, clean.p_fg)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"masks": MASKS[:, :32]}, r"0\.png: the label is 96x32, but .*0\.png is 96x64"),
        ({"masks": MASKS[:5]}, r"5\.png: has no mask"),
        ({"masks": MASKS * 0}, "masks: too few masks mark skin"),
        ({"masks": MASKS | 255}, "masks: too few masks mark background"),
        ({"pictures": PICTURES[:1], "masks": MASKS[:1]}, "two are needed"),
    ],
)
def test_a_bad_set_is_named(tmp_path, contents, message):
    with pytest.raises(SkinsegError, match=message):
        trained(labelled_folder(tmp_path, **contents))


def test_the_prior_is_not_kept_when_its_plot_cannot_be_written(tmp_path):
    arguments = (labelled_folder(tmp_path), "-o", "prior.npz", "--roc", "images/0.png/roc.png")
    assert "roc.png" in skinseg("train-prior", *arguments, status=1, cwd=tmp_path).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["images", "masks"]


def test_masks_of_several_classes_need_their_skin_named(tmp_path):
    classes = np.where(MASKS, np.uint8(2), np.uint8(0))
    classes[:, :4] = 7
    arguments = ("train-prior", labelled_folder(tmp_path, masks=classes), "-o", tmp_path / "prior.npz")
    assert "0; 2; 7. To go on, say which is skin with --skin-colour" in skinseg(*arguments, status=1).stderr
    skinseg(*arguments, "--skin-colour", "2", "--dont-care-colour", "7")
    assert load_prior(tmp_path / "prior.npz").p_fg == pytest.approx(32 * 32 / (96 * 60))
