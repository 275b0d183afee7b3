"""Where the clips are scored."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

from skinseg_cli.batch.workers import run_jobs
from skinseg_cli.cores import default_workers
from skinseg_cli.errors import SkinsegError
from skinseg_cli.scoring.clip_scoring import ClipPass

Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    """`count` processes on this machine, or a Dask `scheduler`. `advance` hears of each clip that is done."""

    count: int | None = None
    scheduler: str | None = None
    advance: Callable[[int], object] = lambda clips: None

    @property
    def local(self) -> int:
        """How many there are on this machine."""
        return 0 if self.scheduler else self.count or default_workers()

    def run(self, function: Callable[[ClipPass], Result], passes: Sequence[ClipPass]) -> list[Result]:
        """The results in order. No figure is worth having without every clip, so a failure stops all."""
        results, left = {}, Counter(each.clip.name for each in passes)
        with closing(run_jobs(function, passes, workers=self.count, scheduler=self.scheduler)) as finished:
            for done, result in finished:
                if isinstance(result, SkinsegError):
                    raise result
                results[id(done)] = result
                left[done.clip.name] -= 1
                self.advance(int(left[done.clip.name] == 0))
        return [results[id(each)] for each in passes]
