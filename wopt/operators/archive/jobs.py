"""Where each input's results go. Every name is checked before any work."""

import logging
import math
import os
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from wopt.base.errors import WoptError
from wopt.base.files import check_output, not_ours
from wopt.base.progress import track
from wopt.base.spread import check_shared
from wopt.data.formats.picture import Dpi
from wopt.data.image_writing import read_stamp
from wopt.data.images import read_header
from wopt.data.meaning.task import Task
from wopt.data.meaning.values import value_name
from wopt.operators.archive.failures import FAILURES
from wopt.operators.archive.sources import Input, inputs_of

log = logging.getLogger(__name__)

RESULT = "result"  # how a result's stamp starts


class Job(NamedTuple):
    """An input, and what its header says."""

    input: Input
    pixels: int = 0
    is_stack: bool = False
    is_result: bool = False
    dpi: Dpi | None = None
    problem: str | None = None


class Outputs:
    """The names of a job's files."""

    def __init__(self, folder: Path, task: Task, probabilities: bool) -> None:
        self.folder, self._is_float = folder.absolute(), task.target.depth == "float32"
        values = sorted(task.target.values) if probabilities else []
        self.maps = [value_name(value).removeprefix("#") for value in values]

    def of(self, job: Job) -> list[Path]:
        """The result, then any probability maps."""
        place, suffix = job.input.place, ".tif" if job.is_stack else ".png"
        result = self.folder / f"{place}{'.tif' if self._is_float else suffix}"
        return [result, *(self.folder / f"probabilities/{place}_{name}{suffix}" for name in self.maps)]


class Jobs(NamedTuple):
    jobs: list[Job]
    outputs: Outputs


def plan_jobs(
    sources: Sequence[Path],
    folder: Path,
    task: Task,
    *,
    probabilities: bool = False,
    include: Sequence[str] = (),
    overwrite: bool = False,
    keep_folders: bool = False,
) -> Jobs:
    """With `keep_folders`, inputs of one name in different folders get results in different folders."""
    if probabilities and not task.target.values:
        raise WoptError("This model gives shades of grey, not classes, so leave out --probabilities.")
    if folder.is_file():
        raise WoptError(f"{folder}: expected a folder for the results, found a file. Give -o another name.")
    jobs, protected = list[Job](), set[int | None]()
    for source in sources:
        inputs = list(inputs_of(source, folder))
        protected.update(_identity(name) for each in inputs for name in _files_of(each))
        inputs = [each for each in inputs if not include or any(map(Path(each.path).match, include))]
        found = [_job(each) for each in track(inputs, "Listing", len(inputs))]
        jobs += _without_results(found) if source.is_dir() else found
    if not jobs:
        matching = f" that match {', '.join(include)}" if include else ""
        raise WoptError(f"{', '.join(map(str, sources))}: expected images{matching}, found none.")
    if keep_folders and len({job.input.place for job in jobs}) < len(jobs):
        jobs = _in_their_folders(jobs)
    outputs = Outputs(folder, task, probabilities)
    jobs = list(_checked(jobs, outputs, protected, overwrite))
    check_output(folder / FAILURES, overwrite)
    check_shared(folder)
    return Jobs(jobs, outputs)


def _files_of(source: Input) -> Iterator[str]:
    return filter(None, (source.path, source.mask, source.ideal))


def _job(source: Input) -> Job:
    try:
        header = read_header(source.path)
    except WoptError as error:
        return Job(source, problem=str(error))
    is_result = (header.stamp or "").startswith(RESULT)
    return Job(source, math.prod(header.shape), header.pages > 1, is_result, header.dpi)


def _without_results(jobs: list[Job]) -> list[Job]:
    """Results among pages were left there by an earlier run. A folder of results alone is meant."""
    results = [job for job in jobs if job.is_result]
    if not results or all(job.is_result or job.problem for job in jobs):
        return jobs
    log.warning("Left out %d of wopt's own results, such as %s.", len(results), results[0].input.path)
    return [job for job in jobs if not job.is_result]


def _in_their_folders(jobs: list[Job]) -> list[Job]:
    paths = [Path(job.input.path) for job in jobs]
    root = os.path.commonpath([path.parent for path in paths])
    places = (path.relative_to(root).with_suffix("").as_posix() for path in paths)
    return [job._replace(input=job.input._replace(place=at)) for job, at in zip(jobs, places, strict=True)]


def _checked(jobs: list[Job], outputs: Outputs, protected: set[int | None], overwrite: bool) -> Iterator[Job]:
    """Each job once."""
    owners: dict[str, Input] = {}
    for job in jobs:
        for output in [] if job.problem else outputs.of(job):
            # Some file systems take names that differ in case or in how accents are coded for the same.
            owner = owners.setdefault(unicodedata.normalize("NFC", str(output)).casefold(), job.input)
            if owner is not job.input:
                if _is_same(owner, job.input):
                    break
                raise WoptError(
                    f"{output}: would be the result of both {owner.path} and {job.input.path}. "
                    "Rename one, pick one with --include, or apply the model to them separately."
                )
            _check_replaceable(output, protected, overwrite)
        else:
            yield job


def _is_same(first: Input, second: Input) -> bool:
    return (first.place, first.mask) == (second.place, second.mask) and Path(first.path).samefile(second.path)


def _check_replaceable(output: Path, protected: set[int | None], overwrite: bool) -> None:
    if (identity := _identity(output)) is None:
        return
    if identity in protected:
        raise WoptError(
            f"{output}: is one of the inputs, and a result would replace it. Give -o another folder."
        )
    if not overwrite and read_stamp(output) is None:
        raise not_ours(output)


def _identity(path: str | Path) -> int | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return status.st_ino << 64 | status.st_dev
