"""Make the bundled demo clip and its labels: a photograph that sways while daylight turns to lamplight.

    python scripts/make_demo.py

The photograph is NASA's portrait of Eileen Collins, in the public domain, as scikit-image ships it
(`pip install scikit-image`). The labels are model-labelled: the polygons below, with don't-care edges.
"""

from pathlib import Path

import av
import cv2
import numpy as np
from skimage.data import astronaut

ROOT = Path(__file__).parents[1]
CLIP = ROOT / "skinseg_cli" / "data" / "demo.mp4"
LABELS = ROOT / "tests" / "data" / "demo_labels" / "demo"

WIDTH, HEIGHT, FRAMES, RATE = 480, 360, 90, 30
LABELLED_FRAMES = range(4, FRAMES, 17)
DAYLIGHT_K, LAMP_K = 5500, 3000
PRIMARIES_NM = np.array([610.0, 545.0, 465.0])
GAMMA = 2.2

# In the photograph's pixels, as x and y in turn.
SKIN = (
    "189 72 196 79 212 81 230 80 246 84 266 90 271 106 270 131 279 127 272 136 267 137 264 150 258 161 253 185 "
    "236 190 215 187 196 185 187 178 186 157 182 132 175 129 171 119 179 119 183 98"
)
EYES_AND_MOUTH = (
    "189 88 213 88 212 106 191 105",
    "236 91 263 91 262 109 237 109",
    "200 137 250 139 238 153 222 157 209 152",
)


def outline(polygon: str) -> np.ndarray:
    return np.array(polygon.split(), np.int32).reshape(-1, 2)


def draw_label(size: tuple[int, int]) -> np.ndarray:
    label = np.zeros(size, np.uint8)
    cv2.fillPoly(label, [outline(SKIN)], 255)
    cv2.polylines(label, [outline(SKIN)], True, 128, thickness=5)
    cv2.fillPoly(label, [outline(polygon) for polygon in EYES_AND_MOUTH], 128)
    return label


def camera(progress: float) -> np.ndarray:
    """The affine map from the photograph to the frame."""
    turn = 2 * np.pi * progress
    matrix = cv2.getRotationMatrix2D((226, 170), 2 * np.sin(turn), 1.2 + 0.1 * progress)
    matrix[:, 2] += (4 + 18 * np.sin(turn), 12 + 5 * np.cos(turn))
    return matrix


def light(progress: float) -> np.ndarray:
    """Linear R, G and B gains, by Planck's law, as the light moves evenly in mired from daylight to the lamp."""
    kelvin = 1 / np.interp(progress, (0, 1), (1 / DAYLIGHT_K, 1 / LAMP_K))
    daylight, lamp = (1 / np.expm1(1.4388e7 / (PRIMARIES_NM * k)) for k in (DAYLIGHT_K, kelvin))
    gains = lamp / daylight
    return gains / gains.max()


def main() -> None:
    linear = (astronaut() / 255) ** GAMMA
    label = draw_label(linear.shape[:2])
    LABELS.mkdir(parents=True, exist_ok=True)
    with av.open(CLIP, "w", options={"movflags": "faststart"}) as container:
        colour = {"colorspace": "smpte170m", "color_primaries": "bt709", "color_trc": "bt709", "color_range": "tv"}
        stream = container.add_stream("libx264", RATE, {"crf": "23", "preset": "slow", "threads": "1"} | colour)
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for number, progress in enumerate(np.linspace(0, 1, FRAMES)):
            view = cv2.warpAffine(linear, camera(progress), (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
            rgb = np.rint(255 * (view * light(progress)) ** (1 / GAMMA)).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
            if number in LABELLED_FRAMES:
                moved = cv2.warpAffine(label, camera(progress), (WIDTH, HEIGHT), flags=cv2.INTER_NEAREST)
                cv2.imwrite(str(LABELS / f"{number:06d}.png"), moved, [cv2.IMWRITE_PNG_COMPRESSION, 9])
        container.mux(stream.encode())


if __name__ == "__main__":
    main()
