"""What the layers below the command line have to say while they work."""

import logging

# A record whenever Numba compiles a kernel instead of loading it from its cache.
compiling = logging.getLogger("skinseg_cli.compiling")
