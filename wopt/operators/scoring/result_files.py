"""Finding each input's result in a folder, and everything that headers show to be wrong with them."""

import unicodedata
from pathlib import Path
from typing import NamedTuple

from wopt.base.errors import WoptError
from wopt.data.images import IMAGE_SUFFIXES, Header, read_header
from wopt.data.sets.imageset import Imageset

Place = tuple[str, ...]  # folder names, then a stem


class ResultFile(NamedTuple):
    path: Path
    pages: int


def find_results(folder: Path, imageset: Imageset) -> list[ResultFile]:
    """A result has its input's stem. It may lie in subfolders named as the input's nearest folders are."""
    files: dict[Place, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in IMAGE_SUFFIXES:
            files.setdefault(_place(path.relative_to(folder)), []).append(path)
    if not files:
        raise WoptError(
            f"{folder}: expected a model file or a folder of result images, found no image in it."
        )

    results, problems, owners = [], [], dict[Path, Path]()
    for example in imageset:
        if not isinstance(example.input, str):
            raise WoptError(f"{imageset.name}: results are found by name, so the inputs must be files.")
        source = Path(example.input)
        try:
            path = _result_of(source, files)
            if (owner := owners.setdefault(path, source)) != source:
                raise WoptError(
                    f"{path}: would be the result of both {owner} and {source}. "
                    "Put the results in subfolders named as the inputs' folders are."
                )
            results.append(_checked(path, source))
        except WoptError as error:
            problems.append(str(error))
    if problems:
        raise WoptError(
            f"{folder}: expected a result for each input of {imageset.name}, with its stem and its size. "
            f"{len(problems)} of {len(imageset)} cannot be scored:\n  " + "\n  ".join(problems)
        )
    return results


def _place(path: Path) -> Place:
    return tuple(unicodedata.normalize("NFC", part) for part in (*path.parent.parts, path.stem))


def _result_of(source: Path, files: dict[Place, list[Path]]) -> Path:
    place = _place(source.absolute())
    tails = (place[start:] for start in range(len(place)))
    found = next((files[tail] for tail in tails if tail in files), [])
    if not found:
        raise WoptError(f"{source}: its result is missing: no image is named {source.stem}.*")
    if len(found) > 1:
        raise WoptError(f"{source}: expected one result, found {' and '.join(map(str, found))}. Keep one.")
    return found[0]


def _checked(path: Path, source: Path) -> ResultFile:
    wanted, found = read_header(source), read_header(path)
    if _size(found) != _size(wanted):
        raise WoptError(f"{path}: expected {_size(wanted)}, as in {source}, found {_size(found)}.")
    return ResultFile(path.absolute(), found.pages)


def _size(header: Header) -> str:
    return f"{header.pages} pages of " * (header.pages > 1) + "{} rows and {} columns".format(*header.shape)
