"""Applying a model to files, and writing the results."""

import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

from wopt.base.errors import WoptError
from wopt.base.files import remove_scratch
from wopt.base.progress import track
from wopt.base.spread import spread_map
from wopt.data.dataset import affordable_workers, pages_per_task
from wopt.data.examples import input_pages
from wopt.data.image_writing import read_stamp, write_image
from wopt.data.meaning.reading import Reading
from wopt.data.meaning.values import as_colours
from wopt.data.tiles import Page
from wopt.operators import tiling
from wopt.operators.archive.failures import Failure, update_failures
from wopt.operators.archive.jobs import RESULT, Job, Jobs, Outputs
from wopt.operators.base import Operator

_SPOOL_BYTES = 2**26


@dataclass
class Outcome:
    written: int = 0
    skipped: int = 0
    failed: list[Failure] = field(default_factory=list)


class Batch:
    """Each result holds checksums of the `model` file and its input, for `skip_existing`."""

    def __init__(
        self, operator: Operator, reading: Reading, model: Path, skip_existing: bool = False
    ) -> None:
        self.operator, self.reading, self.skip_existing = operator, reading, skip_existing
        self._stamp_start = f"{RESULT} {_checksum(model)} {reading.ink} {reading.binarize}"
        self._maker, self._scratch_tag = tiling.Results(operator), os.urandom(4).hex()
        task = operator.task
        values, palette = [*task.target.values, task.outside], task.target.palette
        self._palette, self._palette_codes = None, None
        if set(values) <= set(palette):
            self._palette = as_colours(np.array(palette)).astype(np.uint8)
            self._palette_codes = np.array([palette.index(value) for value in values], np.uint8)

    def run(self, plan: Jobs) -> Outcome:
        """Each thread takes a page from decoding to encoding. One that fails does not stop the others."""
        (jobs, outputs), outcome = plan, Outcome()
        # A few probability maps take as much memory as the work on a page.
        largest = max(1, *(job.pixels for job in jobs)) * (1 + len(outputs.maps) // 4)
        attempts = spread_map(
            partial(self._attempt, outputs),
            jobs,
            most_workers=affordable_workers(self.reading, largest),
            most_per_task=pages_per_task(largest),
        )
        for job, done in zip(jobs, track(attempts, "Applying", len(jobs)), strict=True):
            if isinstance(done, str):
                outcome.failed.append(Failure(job.input.path, job.input.place, done, job.input.mask))
            elif done:
                outcome.written += 1
            else:
                outcome.skipped += 1
        one_in_each_folder = {job.input.place.rpartition("/")[0]: job for job in jobs}.values()
        for folder in {path.parent for job in one_in_each_folder for path in outputs.of(job)}:
            remove_scratch(folder, self._scratch_tag)  # of a worker that was killed
        update_failures(outputs.folder, (job.input.path for job in jobs), outcome.failed)
        return outcome

    def _attempt(self, outputs: Outputs, job: Job) -> bool | str:
        """Whether results were written, or else what went wrong."""
        if job.problem:
            return job.problem
        source, paths = job.input, outputs.of(job)
        try:
            checksums = (_checksum(Path(name)) for name in (source.path, source.mask) if name)
            stamp = " ".join([self._stamp_start, *checksums])
            if self.skip_existing and all(read_stamp(path) == stamp for path in paths):
                return False
            self._write(job, paths, stamp)
        except WoptError as error:
            return str(error)
        except OSError as error:
            return f"{error.filename or source.path}: {error.strerror}."
        return True

    def _write(self, job: Job, paths: list[Path], stamp: str) -> None:
        write = partial(write_image, dpi=job.dpi, stamp=stamp, scratch_tag=self._scratch_tag)
        # The probability maps wait here while the results are written, which for a stack is page by page.
        with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
            starts: list[list[int]] = [[] for _ in paths[1:]]

            def read_map(start: int) -> np.ndarray:
                spool.seek(start)
                return np.load(spool)

            write(paths[0], self._results(job, spool, starts), palette=self._palette)
            for path, own_starts in zip(paths[1:], starts, strict=True):
                write(path, map(read_map, own_starts))

    def _results(self, job: Job, spool: IO[bytes], starts: list[list[int]]) -> Iterator[np.ndarray]:
        """Notes in `starts` where in the spool each class's map of each page lies."""
        for source in input_pages(job.input.path, job.input.mask, job.input.path):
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
            return self._maker.result(page)
        return self._maker.coded(page, self._palette_codes)


def _checksum(path: Path) -> str:
    crc = size = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            crc, size = zlib.crc32(block, crc), size + len(block)
    return f"{size}:{crc:08x}"
