import numpy as np
import pytest

from skinseg_cli.guide.flow import Motion
from skinseg_cli.guide.parts import add_moved_parts


def test_parts_move_with_the_blocks_that_were_followed_in_proportion_to_the_share():
    parts = np.random.default_rng(0).random((6, 8, 5), np.float32)
    motion, share = Motion.none(np.ones((6, 8), np.uint8)), np.full((6, 8), 0.25, np.float32)
    motion.vectors[:] = 8, -2  # in the skin's cells, four to a block
    motion.followed[:, :2] = 0
    total = np.ones_like(parts)
    add_moved_parts(parts, motion, share, total)
    assert total[1:, 2:6] == pytest.approx(1 + 0.25 * (parts[1:, 4:] + parts[:-1, 4:]) / 2, abs=1e-5)
    assert (total[:, :2] == 1).all()
