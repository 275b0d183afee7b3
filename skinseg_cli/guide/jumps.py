"""Finding where the picture changes so abruptly that nothing learned before it holds: most cuts, but flashes too."""

from skinseg_cli.guide.sketch import Sketch, distance

# A jump is a change of at least this much, plus a multiple of the usual change, which fast motion raises.
_LEAST, _TIMES_USUAL = 0.4, 2.0
UNRELATED = 0.9  # this much is always a jump, as between each picture of a slide show and the next


class JumpFinder:
    def __init__(self) -> None:
        self._previous: Sketch | None = None
        self._usual = 0.0

    def is_jump(self, sketch: Sketch) -> bool:
        """True of the first frame too."""
        previous, self._previous = self._previous, sketch
        if previous is None:
            return True
        change, bar = distance(previous, sketch), min(_LEAST + _TIMES_USUAL * self._usual, UNRELATED)
        self._usual += 0.4 * (min(change, bar / 2) - self._usual)
        return change > bar
