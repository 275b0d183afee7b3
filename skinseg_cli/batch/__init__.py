"""Finding videos, naming and publishing their outputs, resuming, and workers."""
