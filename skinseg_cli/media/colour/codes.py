"""The numbers with which a file states its colours: ITU-T H.273."""

MATRIX_RGB, MATRIX_709, MATRIX_470, MATRIX_601, MATRIX_2020 = 0, 1, 5, 6, 9
NO_YUV_MATRIX = {MATRIX_RGB, 2, 3}  # or unspecified, or reserved

PRIMARIES_709, PRIMARIES_2020, DCI_P3, DISPLAY_P3 = 1, 9, 11, 12

BT709, UNSPECIFIED, LINEAR, LOG_100, LOG_316, SRGB, PQ, ST_428, HLG = 1, 2, 8, 9, 10, 13, 16, 17, 18
V_LOG = 256  # FFmpeg's own number
CINEON = -1  # film's printing density, for which there is none
HDR_TRANSFERS = {PQ, HLG}
CONVERTED_TRANSFERS = {LINEAR, LOG_100, LOG_316, CINEON, *HDR_TRANSFERS}  # the rest are near enough to a display's
UNREAD_TRANSFERS = {ST_428: "SMPTE ST 428", V_LOG: "V-Log"}

TRANSFERS = {"sdr": BT709, "linear": LINEAR, "cineon": CINEON, "pq": PQ, "hlg": HLG}  # as users name them
