"""The names of the figures, and the sweep's step. Light enough for --help to import."""

JSON_VERSION = 1
ALPHA_STEP, MIN_ALPHA_STEP = 0.05, 0.001

RATES = ("skin_rate", "background_rate", "trace")  # means over a clip's labelled frames
POOLED = ("precision", "recall", "f1", "iou")  # from a clip's labelled pixels together
METRICS = RATES + POOLED  # what a sweep can make highest
SHAPES = ("outline_f1", "holes_marked")  # from a clip's labels together

TITLES = {
    "skin_rate": "skin",
    "background_rate": "background",
    "trace": "trace",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "iou": "IoU",
    "outline_f1": "outline F1",
    "holes_marked": "holes marked",
    "marked": "marked",
    "flicker": "flicker",
    "key_frames": "key frames",
}
