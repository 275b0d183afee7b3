"""The learning area and the labels that the safeguarded tracker learns from, on worked examples."""

import numpy as np

from skinseg_cli.methods import self_training


def drawn(*rows):
    return np.uint8([[{"#": 255, "?": 128, ".": 0}[mark] for mark in row] for row in rows])


def test_the_rim_and_doubtful_pixels_are_learnt_as_neither_class():
    skin = drawn("......", ".##...", "......", "......") == 255
    doubtful = drawn("......", ".#....", "......", ".....#") == 255
    assert np.array_equal(self_training.labels(skin), drawn("????..", "?##?..", "????..", "......"))
    assert np.array_equal(self_training.labels(skin, doubtful), drawn("????..", "?##?..", "????..", ".....?"))


def test_the_area_around_skin_reaches_8_percent_of_the_mean_side():
    skin, expected = np.zeros((2, 50, 200), bool)
    skin[3, 100], expected[:12, 92:109] = True, True
    assert np.array_equal(self_training.area_around(skin), expected)


def test_the_central_area_leaves_out_the_top_and_side_tenths():
    expected = np.zeros((50, 200), bool)
    expected[5:, 20:180] = True
    assert np.array_equal(self_training.central_area((50, 200)), expected)


def test_the_grid_of_a_large_picture_takes_the_centre_of_each_cell():
    rows, columns = np.indices((1000, 1200))
    assert self_training.coarse(rows)[:, 0].tolist() == list(range(5, 1000, 10))
    assert self_training.coarse(columns)[0].tolist() == list(range(5, 1200, 10))
