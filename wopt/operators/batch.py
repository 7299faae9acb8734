"""Applying a model to files, and writing the results."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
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
from wopt.data.reading import Reading
from wopt.data.tiles import Page
from wopt.data.values import as_colours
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
        largest = max((job.header.shape[0] * job.header.shape[1] for job in jobs if job.header), default=1)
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
        with ExitStack() as stack:
            # A stack's probability maps wait here while its results are written.
            spools = [stack.enter_context(SpooledTemporaryFile(_SPOOL_BYTES)) for _ in job.outputs[1:]]
            results = self._results(job, spools)
            write_image(job.outputs[0], results, dpi=job.header.dpi, palette=self._palette, stamp=stamp)
            for path, spool in zip(job.outputs[1:], spools, strict=True):
                spool.seek(0)
                maps = (np.load(spool) for _ in range(job.header.pages))
                write_image(path, maps, dpi=job.header.dpi, stamp=stamp)

    def _results(self, job: Job, spools: Sequence[IO[bytes]]) -> Iterator[np.ndarray]:
        for source in input_pages(job.input, job.mask, str(job.input)):
            page = self.operator.task.page(source.picture, source.mask, source.name, self.reading)[0]
            if spools:
                maps = tiling.probabilities(self.operator, page, as_bytes=True)
                for spool, plane in zip(spools, maps, strict=True):
                    np.save(spool, plane)
                del maps, plane
            yield self._result(page)

    def _result(self, page: Page) -> np.ndarray:
        if self._palette_codes is None:
            return tiling.result(self.operator, page)
        return tiling.coded_result(self.operator, page, self._palette_codes)


def _checksum(path: Path) -> str:
    crc = size = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            crc, size = zlib.crc32(block, crc), size + len(block)
    return f"{size}:{crc:08x}"
