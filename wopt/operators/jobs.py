"""Which files a model is applied to and where the results go. Every name is checked before any work."""

import logging
import os
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wopt.base.errors import WoptError
from wopt.base.files import check_writable, not_ours
from wopt.data.image_writing import read_stamp
from wopt.data.images import IMAGE_SUFFIXES, Header, read_header
from wopt.data.meaning.task import Task
from wopt.data.meaning.values import value_name
from wopt.data.sets.imageset import Imageset

log = logging.getLogger(__name__)


@dataclass
class Job:
    input: Path
    place: Path  # of the result within the output folder, without a suffix
    mask: Path | None = None
    ideal: Path | None = None
    header: Header | None = None
    problem: str | None = None
    outputs: list[Path] = field(default_factory=list)  # the result, then any probability maps


def plan_jobs(
    sources: Sequence[Path],
    folder: Path,
    task: Task,
    *,
    probabilities: bool = False,
    include: Sequence[str] = (),
    overwrite: bool = False,
    keep_folders: bool = False,
) -> list[Job]:
    """Each source is an image, a folder of images or an Imageset file.

    With `keep_folders`, inputs of one name in different folders get results in different folders.
    """
    if probabilities and not task.target.values:
        raise WoptError("This model gives shades of grey, not classes, so leave out --probabilities.")
    if folder.is_file():
        raise WoptError(f"{folder}: expected a folder for the results, found a file. Give -o another name.")
    found = [job for source in sources for job in _find(source, folder)]
    jobs = [job for job in found if not include or any(job.input.match(glob) for glob in include)]
    jobs = list({(job.input.resolve(), job.mask, job.place): job for job in jobs}.values())
    if not jobs:
        matching = f" that match {', '.join(include)}" if include else ""
        raise WoptError(f"{', '.join(map(str, sources))}: expected images{matching}, found none.")
    if keep_folders and len({job.place for job in jobs}) < len(jobs):
        root = os.path.commonpath([job.input.parent for job in jobs])
        for job in jobs:
            job.place = job.input.relative_to(root).with_suffix("")
    for job in jobs:
        _name_outputs(job, folder, task, probabilities)
    _check_names(jobs, found, overwrite)
    check_writable(folder / "result.png")
    return jobs


def _find(source: Path, output: Path) -> Iterator[Job]:
    if source.is_dir():
        yield from (
            Job(path, path.relative_to(source).with_suffix("")) for path in _images_under(source, output)
        )
    elif _is_imageset(source):
        for names in Imageset.read(source):
            image, ideal, mask = (Path(name) if isinstance(name, str) else None for name in names)
            assert image
            yield Job(image, Path(image.stem), mask, ideal)
    else:
        yield Job(source, Path(source.stem))


def _images_under(source: Path, output: Path) -> Iterator[Path]:
    """Leaves out hidden files, and the output folder where it lies within the source."""
    if source.resolve() == output.resolve():
        raise WoptError(f"{output}: results would be mixed with the inputs. Give -o another folder.")
    others: list[Path] = []
    for root, folders, names in os.walk(source, onerror=_refuse_folder):
        folders[:] = sorted(f for f in folders if f[0] != "." and Path(root, f).resolve() != output.resolve())
        paths = [Path(root, name) for name in sorted(names) if name[0] != "."]
        yield from (path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES)
        others += [path for path in paths if path.suffix.lower() not in IMAGE_SUFFIXES]
        others += [Path(root, name) for name in folders if Path(root, name).is_symlink()]
    if others:
        log.info("Left out %d linked folders or files of other kinds, such as %s.", len(others), others[0])


def _refuse_folder(error: OSError) -> None:
    raise WoptError(f"{error.filename}: cannot be read: {error.strerror}.")


def _is_imageset(path: Path) -> bool:
    if path.suffix.lower() == ".set":
        return True
    if not path.is_file():  # opening a pipe could wait for ever
        return False
    try:
        with path.open("rb") as file:
            return b"IMGSET" in file.read(64).upper()
    except OSError:
        return False


def _name_outputs(job: Job, folder: Path, task: Task, probabilities: bool) -> None:
    try:
        job.header = read_header(job.input)
    except WoptError as error:
        job.problem = str(error)
        return
    suffix = ".tif" if job.header.pages > 1 else ".png"
    job.outputs = [folder / f"{job.place}{'.tif' if task.target.depth == 'float32' else suffix}"]
    if probabilities:
        names = (value_name(value).removeprefix("#") for value in sorted(task.target.values))
        job.outputs += [folder / "probabilities" / f"{job.place}_{name}{suffix}" for name in names]


def _check_names(jobs: list[Job], found: list[Job], overwrite: bool) -> None:
    inputs = {_identity(path) for job in found for path in (job.input, job.mask, job.ideal) if path}
    owners: dict[str, Job] = {}
    for job in jobs:
        for output in job.outputs:
            # Some file systems take names that differ in case or in how accents are coded for the same.
            owner = owners.setdefault(unicodedata.normalize("NFC", str(output)).casefold(), job)
            if owner is not job:
                raise WoptError(
                    f"{output}: would be the result of both {owner.input} and {job.input}. "
                    "Rename one, pick one with --include, or apply the model to them separately."
                )
            if not output.exists():
                continue
            if _identity(output) in inputs:
                raise WoptError(
                    f"{output}: is one of the inputs, and a result would replace it. Give -o another folder."
                )
            if not overwrite and read_stamp(output) is None:
                raise not_ours(output)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
