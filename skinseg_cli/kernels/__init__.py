"""The Numba loops, each behind a wrapper that checks and allocates."""
