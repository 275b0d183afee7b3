"""The masks, or the mattes where they were asked for."""

from skinseg_cli.measures.frame_metrics import MeasuredFrame
from skinseg_cli.media.write.writer import Writer
from skinseg_cli.outputs.sink import Draft, Sink


class MaskSink(Sink):
    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self._writer = self.enter_context(Writer(draft.path, draft.info, tag=draft.tag, threads=draft.threads))

    def write(self, measured: MeasuredFrame) -> None:
        found = measured.found
        self._writer.write(measured.frame, found.mask if found.matte is None else found.matte)
