"""Masks against labels: counts, sweeps and plots."""
