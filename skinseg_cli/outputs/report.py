"""One video's report: its skin over time, and a thumbnail of each shot."""

import base64
import io
from array import array
from operator import attrgetter

import cv2
import numpy as np
from PIL import Image

from skinseg_cli.guide.resize import Size, fitted_size, resized_rgb
from skinseg_cli.measures.frame_metrics import MeasuredFrame
from skinseg_cli.measures.shots import ShotRow
from skinseg_cli.outputs.overlay import draw_overlay
from skinseg_cli.outputs.report_page import DOUBTFUL, Card, Contents, VideoReport, write_page
from skinseg_cli.outputs.shots import ShotSink
from skinseg_cli.outputs.sink import Draft
from skinseg_cli.pixels import to_rgb
from skinseg_cli.records import Picture

_THUMBNAIL_SIDE, _THUMBNAIL_QUALITY = 144, 50  # 192×108 in about 2 kB, as a shelf's page holds tens of thousands
_CHART_POINTS = 400
_CONFIDENCE = attrgetter("metrics.confidence")
# A tie would show a skinless shot's first frame, which may be black or half dissolved.
_SKIN_THEN_CONFIDENCE = attrgetter("metrics.skin_fraction", "metrics.confidence")


class ReportSink(ShotSink):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self._path, self._name, self._origin = draft.path, draft.name, float(draft.info.origin)
        self._times, self._skin = array("d"), array("f")
        self._cards: list[Card] = []
        self._thumbnails: list[str] = []
        self._least_trusted: MeasuredFrame | None = None  # of this shot's frames
        self._most_skin: MeasuredFrame | None = None

    def write(self, measured: MeasuredFrame) -> None:
        super().write(measured)
        self._times.append(measured.frame.seconds - self._origin)
        self._skin.append(measured.metrics.skin_fraction)
        self._least_trusted = min(self._least_trusted or measured, measured, key=_CONFIDENCE)
        self._most_skin = max(self._most_skin or measured, measured, key=_SKIN_THEN_CONFIDENCE)

    def write_shot(self, row: ShotRow) -> None:
        assert self._least_trusted
        assert self._most_skin
        shown = self._least_trusted if row.mean_confidence < DOUBTFUL else self._most_skin
        card = Card(
            row.first_frame,
            row.frames,
            round(row.first_time_s - self._origin, 3),
            round(row.last_time_s - self._origin, 3),
            shown.frame.number,
            round(row.mean_skin_fraction, 4),
            row.faces,
            row.hands,
            row.face_height and round(row.face_height, 3),
            round(row.mean_confidence, 4),
            round(row.lowest_confidence, 4),
            round(self._least_trusted.frame.seconds - self._origin, 3),
        )
        self._cards.append(card)
        self._thumbnails.append(_thumbnail(shown.frame.picture, shown.found.mask))
        self._least_trusted = self._most_skin = None

    def close(self) -> None:
        spans = np.array_split(np.column_stack([self._times, self._skin]), min(len(self._skin), _CHART_POINTS) or 1)
        skin = [span.mean(axis=0).round(4).tolist() for span in spans if len(span)]
        write_page(self._path, Contents([VideoReport(self._name, skin, self._cards)]), [self._thumbnails])


def _thumbnail(picture: Picture, mask: np.ndarray) -> str:
    """As WebP in Base64. It is drawn at twice its size, so that the outline comes out fine and smooth."""
    size = Size(*(2 * side for side in fitted_size(picture, _THUMBNAIL_SIDE, 2)))
    small_mask = cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT)
    drawn = to_rgb(draw_overlay(Picture.from_rgb(resized_rgb(picture, size)), small_mask))
    encoded = io.BytesIO()
    Image.fromarray(drawn).reduce(2).save(encoded, "webp", quality=_THUMBNAIL_QUALITY, method=2)
    return base64.b64encode(encoded.getvalue()).decode()
