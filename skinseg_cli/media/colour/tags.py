"""What a picture's numbers mean."""

from typing import NamedTuple

from skinseg_cli.media.colour import codes

Primaries = tuple[tuple[float, float], ...]  # the (x, y) of red, green, blue and white

D65 = (0.3127, 0.329)
BT709: Primaries = ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06), D65)
BT2020: Primaries = ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046), D65)
_P3: Primaries = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06), D65)  # a cinema's greener white is seen as white
_BY_CODE = {codes.PRIMARIES_709: BT709, codes.PRIMARIES_2020: BT2020, codes.DCI_P3: _P3, codes.DISPLAY_P3: _P3}


class Colours(NamedTuple):
    transfer: int
    primaries: Primaries
    limited_rgb: bool = False  # RGB whose black and white lie at video levels

    @classmethod
    def tagged(cls, transfer: int, primaries: int, limited_rgb: bool = False) -> "Colours":
        """From H.273's numbers. Standard definition's primaries pass for BT.709's, as in most players."""
        return cls(transfer, _BY_CODE.get(primaries, BT2020 if transfer in codes.HDR_TRANSFERS else BT709), limited_rgb)

    @property
    def is_standard(self) -> bool:
        """Whether the numbers can be used as they are."""
        return self.transfer not in codes.CONVERTED_TRANSFERS and self.primaries == BT709 and not self.limited_rgb
