"""Masks and pictures into video files and image sequences."""
