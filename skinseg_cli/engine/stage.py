"""What a step of the pipeline implements, so that it may hold a few frames back and see ahead."""

from collections import deque
from collections.abc import Sequence
from typing import Generic, Protocol, TypeVar

from skinseg_cli.records import Frame, Picture

Answer = TypeVar("Answer")


class Stage(Protocol[Answer]):
    """Gives one answer for each picture, in order, at most the config's `lookahead` pictures late."""

    def push(self, picture: Picture) -> list[Answer]:
        """Take the next picture, and give the answers that are now ready."""

    def flush(self) -> list[Answer]:
        """The video has ended: give the rest."""


class SideBySide(Generic[Answer]):
    """Stages that see the same frames. A frame comes out once they have all answered it."""

    def __init__(self, stages: Sequence[Stage[Answer]]) -> None:
        self._frames: deque[Frame] = deque()
        self._stages = [(stage, deque[Answer]()) for stage in stages]

    def push(self, frame: Frame) -> list[tuple[Frame, list[Answer]]]:
        self._frames.append(frame)
        for stage, answers in self._stages:
            answers.extend(stage.push(frame.picture))
        return self._ready()

    def flush(self) -> list[tuple[Frame, list[Answer]]]:
        for stage, answers in self._stages:
            answers.extend(stage.flush())
        return self._ready()

    def _ready(self) -> list[tuple[Frame, list[Answer]]]:
        count = min(len(answers) for _, answers in self._stages)
        return [(self._frames.popleft(), [answers.popleft() for _, answers in self._stages]) for _ in range(count)]
