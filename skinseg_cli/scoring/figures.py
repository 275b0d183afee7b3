"""The names of the figures. Light enough for --help to import."""

JSON_VERSION = 1

RATES = ("skin_rate", "background_rate", "trace")  # means over a clip's labelled frames
POOLED = ("precision", "recall", "f1", "iou")  # from a clip's labelled pixels together
METRICS = RATES + POOLED

TITLES = {
    "skin_rate": "skin",
    "background_rate": "background",
    "trace": "trace",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "iou": "IoU",
    "marked": "marked",
    "flicker": "flicker",
    "key_frames": "key frames",
}
