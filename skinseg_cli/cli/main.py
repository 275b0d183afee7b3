"""The `skinseg` process: its set-up, and how errors and signals become exit statuses."""

import gc
import os
import signal
import sys

from skinseg_cli.cli.streams import discard, prepare_streams
from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.signals import Stopped, stop_on_signals


def main() -> None:
    try:
        with stop_on_signals():
            _run()
    except SkinsegError as error:
        _exit(f"Error: {error}", 2 if isinstance(error, UsageError) else 1)
    except OSError as error:  # such as a name too long to look up, or a full disk under standard output
        discard(1)  # or Python would fail again as it flushed that
        _exit(f"Error: {error}", 1)
    except Stopped as stop:
        _exit("Interrupted." if stop.number == signal.SIGINT else "Terminated.", 128 + stop.number)
    finally:
        gc.freeze()  # spares the interpreter a walk over every object on its way out


def _run() -> None:
    """Everything slow to import is imported from here on, where Ctrl-C no longer prints a traceback."""
    prepare_streams()
    gc.set_threshold(100_000)  # at the default, importing Numba sets off hundreds of fruitless collections
    os.environ.setdefault("DASK_LOGGING__DISTRIBUTED", "critical")  # a cluster's failures reach us as exceptions too

    from skinseg_cli.cli.arguments import expand_wildcards
    from skinseg_cli.cli.commands import skinseg
    from skinseg_cli.cores import tune_process

    tune_process()
    arguments = expand_wildcards(sys.argv[1:]) if os.name == "nt" else sys.argv[1:]
    skinseg(arguments, prog_name="skinseg", windows_expand_args=False)


def _exit(message: str, status: int) -> None:
    print(message, file=sys.stderr)
    sys.exit(status)
