"""Applying a model to files, and writing the results."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

from wopt.base.errors import WoptError
from wopt.base.progress import track
from wopt.base.threads import thread_map
from wopt.data.dataset import affordable_workers
from wopt.data.examples import input_pages
from wopt.data.image_writing import read_stamp, write_image
from wopt.data.meaning.reading import Reading
from wopt.data.meaning.values import as_colours
from wopt.data.tiles import Page
from wopt.operators import tiling
from wopt.operators.base import Operator
from wopt.operators.jobs import Job

_SPOOL_BYTES = 2**26


@dataclass
class Outcome:
    written: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    failed: dict[Path, str] = field(default_factory=dict)  # by input


class Batch:
    """Each result holds checksums of the `model` file and its input, for `skip_existing`."""

    def __init__(
        self, operator: Operator, reading: Reading, model: Path, skip_existing: bool = False
    ) -> None:
        self.operator, self.reading, self.skip_existing = operator, reading, skip_existing
        self._stamp_start = f"{_checksum(model)} {reading.ink} {reading.binarize}"
        task = operator.task
        values, palette = [*task.target.values, task.outside], task.target.palette
        self._palette, self._palette_codes = None, None
        if set(values) <= set(palette):
            self._palette = as_colours(np.array(palette)).astype(np.uint8)
            self._palette_codes = np.array([palette.index(value) for value in values], np.uint8)

    def run(self, jobs: Sequence[Job]) -> Outcome:
        """One image that fails does not stop the others."""
        outcome = Outcome()
        largest = max(map(_working_pixels, jobs), default=1)
        attempts = thread_map(self._attempt, jobs, most_workers=affordable_workers(self.reading, largest))
        for job, done in zip(jobs, track(attempts, "Applying", len(jobs)), strict=True):
            if isinstance(done, str):
                outcome.failed[job.input] = done
            else:
                (outcome.written if done else outcome.skipped).append(job.outputs[0])
        return outcome

    def _attempt(self, job: Job) -> bool | str:
        """Whether results were written, or else what went wrong."""
        if job.problem:
            return job.problem
        try:
            stamp = " ".join(
                [self._stamp_start, *(_checksum(path) for path in (job.input, job.mask) if path)]
            )
            if self.skip_existing and all(read_stamp(path) == stamp for path in job.outputs):
                return False
            self._write(job, stamp)
        except WoptError as error:
            return str(error)
        except OSError as error:
            return f"{error.filename or job.input}: {error.strerror}."
        return True

    def _write(self, job: Job, stamp: str) -> None:
        assert job.header
        # The probability maps wait here while the results are written, which for a stack is page by page.
        with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
            starts: list[list[int]] = [[] for _ in job.outputs[1:]]

            def read_map(start: int) -> np.ndarray:
                spool.seek(start)
                return np.load(spool)

            results = self._results(job, spool, starts)
            write_image(job.outputs[0], results, dpi=job.header.dpi, palette=self._palette, stamp=stamp)
            for path, own_starts in zip(job.outputs[1:], starts, strict=True):
                write_image(path, map(read_map, own_starts), dpi=job.header.dpi, stamp=stamp)

    def _results(self, job: Job, spool: IO[bytes], starts: list[list[int]]) -> Iterator[np.ndarray]:
        """Notes in `starts` where in the spool each class's map of each page lies."""
        for source in input_pages(job.input, job.mask, str(job.input)):
            page = self.operator.task.page(source.picture, source.mask, source.name, self.reading)[0]
            if starts:
                maps = tiling.probabilities(self.operator, page, as_bytes=True)
                for own_starts, plane in zip(starts, maps, strict=True):
                    own_starts.append(spool.tell())
                    np.save(spool, plane)
                del maps, plane
            yield self._result(page)

    def _result(self, page: Page) -> np.ndarray:
        if self._palette_codes is None:
            return tiling.result(self.operator, page)
        return tiling.coded_result(self.operator, page, self._palette_codes)


def _working_pixels(job: Job) -> int:
    """A few probability maps take as much memory as the work on a page."""
    return math.prod(job.header.shape) * (1 + len(job.outputs) // 4) if job.header else 1


def _checksum(path: Path) -> str:
    crc = size = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            crc, size = zlib.crc32(block, crc), size + len(block)
    return f"{size}:{crc:08x}"
