"""Skin masks and per-frame metrics from video, while the light changes."""
