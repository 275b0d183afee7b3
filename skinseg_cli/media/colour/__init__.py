"""Colour tags, transfer functions and tone mapping."""
