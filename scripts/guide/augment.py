"""Random framing, lighting and camera faults for training pictures."""

import cv2
import numpy as np
from numpy.random import Generator

GAMMA = 2.2
TO_LINEAR = (np.arange(256, dtype=np.float32) / 255) ** GAMMA
LUMA = np.array([0.3, 0.59, 0.11], np.float32)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def resized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_CUBIC)


def random_framing(rng: Generator, centre: np.ndarray, scale: float, side: int) -> np.ndarray:
    """The 2x3 map from a picture to a square crop that holds `centre`, at `scale` crop pixels a pixel."""
    angle = rng.uniform(-np.pi, np.pi) if rng.random() < 0.1 else rng.normal(0, 0.2)
    stretch = np.exp(rng.normal(0, 0.08))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = scale * np.diag([stretch * rng.choice([-1, 1]), 1 / stretch]) @ turn
    return np.column_stack([linear, side * rng.uniform(0.15, 0.85, 2) - linear @ centre])


def crop(image: np.ndarray, framing: np.ndarray, side: int, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Apply a framing, mirroring the picture where the crop overhangs it."""
    if interpolation == cv2.INTER_LINEAR and abs(np.linalg.det(framing[:, :2])) < 0.3:  # or fine texture aliases
        return crop(cv2.pyrDown(image), framing * [2, 2, 1], side)
    return cv2.warpAffine(image, framing, (side, side), flags=interpolation, borderMode=cv2.BORDER_REFLECT)


def random_lamp(rng: Generator) -> np.ndarray:
    """Linear RGB gains: mostly along the warm-cool axis, sometimes strongly coloured."""
    strength = 2.2 if rng.random() < 0.25 else 0.8
    warmth, green = rng.normal(0, [0.3 * strength, 0.17 * strength])
    gains = np.exp([0.8 * warmth, green, -1.1 * warmth])
    return (gains / gains.max() ** 0.5 / (gains @ LUMA) ** 0.5).astype(np.float32)


def harsh_light(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """Rarer looks: a veil of one colour, as under water or stage smoke, and monochrome film."""
    if (chance := rng.random()) < 0.04:
        tint = np.exp(-rng.uniform(0, [1.3, 0.25, 0.3]) if rng.random() < 0.5 else -rng.uniform(0, 1.1, 3))
        veil = rng.uniform(0.05, 0.45)
        return cv2.transform(rgb, np.column_stack([np.diag((1 - veil) * tint), 220 * veil * tint**2]))
    if chance < 0.1:  # old stocks saw little red, and prints are hard
        grey = cv2.transform(rgb, rng.dirichlet([1, 2, 1.5])[None])
        curve = np.tanh(rng.uniform(0.8, 4) * (np.linspace(0, 1, 256) - grey.mean() / 255 * rng.uniform(0.6, 1.2)))
        levels = np.interp(curve, curve[[0, -1]], [rng.uniform(0, 30), rng.uniform(190, 255)])
        return cv2.cvtColor(cv2.LUT(grey, levels.astype(np.uint8)), cv2.COLOR_GRAY2RGB)
    return rgb


def _shaded(rng: Generator, linear: np.ndarray, tone: np.ndarray, level: float) -> np.ndarray:
    """The picture's light and shade in one colour, which is `tone` where its luminance is `level`."""
    grey = cv2.transform(linear, LUMA[None])
    return cv2.pow(grey / np.float32(level), rng.uniform(0.4, 1))[..., None] * tone.astype(np.float32)


def dyed(rng: Generator, rgb: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """Fur, food and furniture in the colour of somebody's skin."""
    linear, share = cv2.LUT(rgb, TO_LINEAR), rng.uniform(0.6, 1)
    shaded = _shaded(rng, linear, (colour / 255) ** GAMMA, cv2.mean(linear)[1] * rng.uniform(0.8, 2) + 1e-3)
    return cv2.convertScaleAbs(cv2.pow(cv2.addWeighted(shaded, share, linear, 1 - share, 0), 1 / GAMMA), alpha=255)


def relight(rng: Generator, rgb: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """Change the skin's tone and the light, in linear RGB. `skin` is 0 to 255."""
    linear = cv2.LUT(rgb, TO_LINEAR)
    if rng.random() < 0.25 and skin.any() and cv2.mean(rgb, (skin > 200).view(np.uint8))[0] > 130:
        # Dark hands and bodies are scarce. Melanin takes blue most, and leaves the sheen.
        absorbed = np.exp(-rng.uniform(0.6, 2.0) * rng.uniform(1, [1, 1.2, 1.3]))
        sheen = rng.uniform(0, 0.15) * linear[..., 2:] ** 2
        share = cv2.blur(skin, (3, 3))[..., None] * np.float32(1 / 255)
        linear += share * (linear * (absorbed - 1).astype(np.float32) + sheen)
    elif rng.random() < 0.12 and skin.max() > 200:
        # Clothes, wood and walls in the skin's own colour, which is what the guide must learn to see through.
        tone = np.array(cv2.mean(linear, (skin > 200).view(np.uint8))[:3]) * np.exp(rng.normal(0, 0.08, 3)) + 1e-3
        shaded = _shaded(rng, linear, tone, tone @ LUMA)
        share = (255 - cv2.blur(skin, (3, 3))) * np.float32(rng.uniform(0.6, 1) / 255)
        linear = cv2.blendLinear(shaded, linear, share, 1 - share)
    exposure = log_uniform(rng, 0.02, 0.5) if rng.random() < 0.15 else log_uniform(rng, 0.5, 1.7)
    lamps = np.tile(random_lamp(rng), (3, 3, 1))
    if rng.random() < 0.3:
        lamps += rng.random((3, 3, 1), np.float32) ** 2 * (random_lamp(rng) * rng.uniform(0.1, 1.6) - lamps)
    linear *= cv2.resize(lamps * np.float32(exposure), rgb.shape[1::-1])
    if rng.random() < 0.15:  # haze
        linear += random_lamp(rng) * np.float32(exposure * rng.uniform(0, 0.1))
    saturation = 0.0 if rng.random() < 0.1 else log_uniform(rng, 0.5, 1.35)
    coded = cv2.pow(linear, log_uniform(rng, 0.8, 1.25) / GAMMA)
    coded = cv2.transform(coded, 255 * (saturation * np.eye(3) + (1 - saturation) * LUMA))
    return cv2.convertScaleAbs(cv2.max(coded, 0.0))


def degrade(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """What video does to a picture: defocus, motion blur, noise and compression."""
    if rng.random() < 0.3:
        rgb = cv2.GaussianBlur(rgb, (0, 0), log_uniform(rng, 0.5, 1.8))
    if rng.random() < 0.2:
        streak = np.zeros((9, 9), np.float32)
        dx, dy = (int(step) for step in rng.integers(-4, 5, 2))
        cv2.line(streak, (4 - dx, 4 - dy), (4 + dx, 4 + dy), 1.0)
        rgb = cv2.filter2D(rgb, -1, streak / streak.sum())
    if rng.random() < 0.3:
        reach = int(rng.integers(2, 8))
        rgb = cv2.add(rgb, rng.integers(-reach, reach + 1, rgb.shape, np.int8), dtype=cv2.CV_8U)
    if rng.random() < 0.4:
        _, jpeg = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 90))])
        rgb = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB))
    return rgb
