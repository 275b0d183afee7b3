"""Timestamps that always rise: the source's own wherever they are present and in order."""


class Timeline:
    """Places frames in time, in the order in which the decoder delivers them."""

    def __init__(self) -> None:
        self.offset = 0  # what is added to the source's timestamps since they last started again
        self._last = -1  # a container would cut off frames before zero
        self._due = 0

    def place(self, stamp: int | None, following: int | None, duration: int) -> int:
        """The timestamp for a frame, given the source's for it and for the frame after it."""
        last, pts = self._last, self._due
        own = None if stamp is None else stamp + self.offset
        after = None if following is None else following + self.offset
        room = after is not None and after > last + 1
        if own is not None and own > last and not (room and after is not None and after < own):
            pts = own
        elif room and after is not None:  # only this frame is wrong, and it goes between its neighbours
            pts = pts if pts < after else (last + after + 1) // 2
        elif own is not None and after is not None and after > own:  # the clock started again, as in joined files
            self.offset += pts - own
        self._last, self._due = pts, pts + duration
        return pts
