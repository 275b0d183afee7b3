"""A scene of eight known colours."""

import numpy as np

from tests.media.video_tools import rgb

# Light, tan, dark and shadowed skin, then blue, green, grey and red.
SWATCHES = [(224, 172, 150), (190, 130, 95), (110, 70, 50), (50, 32, 25)]
SWATCHES += [(40, 70, 160), (60, 150, 70), (128, 128, 128), (200, 40, 40)]
SCENE = np.array(SWATCHES, np.uint8).reshape(1, 2, 4, 3).repeat(32, axis=1).repeat(24, axis=2)
FROM_709 = "format=gbrp,zscale=tin=bt709:pin=bt709:min=gbr:rin=full"


def swatch_error(picture):
    seen = rgb(picture)[picture.height // 4 :: picture.height // 2, picture.width // 8 :: picture.width // 4]
    errors = np.abs(seen.reshape(-1, 3) - SWATCHES).max(axis=1)
    return max(errors[:4].max(), errors[4:].max() / 2)  # vivid colours round more coarsely
