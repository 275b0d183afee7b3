"""A task's error as its result, so that no video, however strange, stops the others."""

from collections.abc import Callable
from typing import TypeVar

from skinseg_cli.errors import SkinsegError

Task = TypeVar("Task")  # whatever a worker is given; its `str` names its video
Result = TypeVar("Result")


def attempt(function: Callable[[Task], Result], task: Task) -> Result | SkinsegError:
    try:
        return function(task)
    except SkinsegError as error:
        return type(error)(str(error))  # without its cause, which may not pickle and holds on to frames
    except Exception as error:
        return SkinsegError(f"{task}: unexpected {type(error).__name__}: {error}")
