import numpy as np
import pytest

from skinseg_cli.guide.flow import Motion
from skinseg_cli.guide.parts import add_moved_parts


def test_parts_move_with_their_blocks_in_proportion_to_the_share_and_only_near_skin():
    parts = np.random.default_rng(0).random((12, 16, 5), np.float32)
    motion, share = Motion.none(np.ones((6, 8), np.uint8)), np.full((6, 8), 0.25, np.float32)
    motion.vectors[:] = 4, -1  # in the skin's cells, which are half the parts'
    skin, total = np.zeros((24, 32), np.float32), np.ones_like(parts)
    skin[:, :8] = -6
    add_moved_parts(parts, motion, share, skin, total)
    assert total[1:, 4:13] == pytest.approx(1 + 0.25 * (parts[1:, 6:15] + parts[:-1, 6:15]) / 2, abs=1e-5)
    assert (total[:, :4] == 1).all()
