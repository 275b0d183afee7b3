"""The log that has a record whenever Numba compiles a kernel instead of loading it from its cache."""

import logging

compiling = logging.getLogger("skinseg_cli.compiling")
