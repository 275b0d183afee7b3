"""Labels in which a level or a colour could be taken for the wrong class."""

import numpy as np
import pytest

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.labels import read_mask
from tests.scoring.labelled import save

CLASSES = np.arange(3).repeat(8) * np.ones((8, 1), int)  # background, skin, don't care


@pytest.mark.parametrize(
    "paints",
    [
        [0, 1, 128],
        [(0, 0, 0), (255, 0, 0), (128, 128, 128)],
        [(0, 0, 0, 0), (255, 0, 0, 255), (128, 128, 128, 255)],
        [(0, 0, 0, 0), (0, 0, 0, 255), (128, 128, 128, 255)],
        [(0, 0, 0, 0), (255, 255, 255, 255), (128, 128, 128, 255)],
    ],
)
def test_dont_care_stays_apart_from_skin_of_any_paint(tmp_path, paints):
    label = read_mask(save(tmp_path / "0.png", np.array(paints)[CLASSES]))
    assert label.dtype == np.uint8
    assert np.array_equal(label, np.array([0, 255, 128])[CLASSES])


def test_a_clear_layer_with_nothing_painted_holds_no_skin(tmp_path):
    assert not read_mask(save(tmp_path / "0.png", np.tile([255, 255, 255, 0], (8, 8, 1)))).any()


def test_1_beside_255_is_refused_as_either_could_be_the_skin(tmp_path):
    with pytest.raises(SkinsegError, match=r"0\.png: has several levels, 1 and 255"):
        read_mask(save(tmp_path / "0.png", np.array([0, 1, 255])[CLASSES]))
