"""The image files that a folder or a glob names, and what tells their names apart."""

# ruff: noqa: PTH100, PTH111, PTH112, PTH113, PTH118, PTH119, PTH120, PTH122, PTH206, PTH207
# Globs are strings, and pathlib is slow over thousands of names.

import glob
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import filter as matching
from functools import cached_property

from wopt.base.errors import WoptError
from wopt.base.files import PathLike
from wopt.data.images import IMAGE_SUFFIXES

Tokens = tuple[str, ...]

_TOKEN = re.compile(r"[0-9]+|[^\W0-9_]+")


def tokens(name: str) -> Tokens:
    """A name's words and numbers, without case, separators or leading zeros."""
    found = _TOKEN.findall(unicodedata.normalize("NFC", name).casefold())
    return tuple(token.lstrip("0") or "0" for token in found)


@dataclass(frozen=True)
class Listing:
    source: str  # as the user would type it
    paths: tuple[str, ...]

    @classmethod
    def of(cls, source: PathLike) -> "Listing":
        """List a folder, a glob or one file, with 2 before 10."""
        source = os.path.expanduser(source)
        found = [path for path in glob.glob(_pattern(source), recursive=True) if os.path.isfile(path)]
        paths = [path for path in found if os.path.splitext(path)[1].lower() in IMAGE_SUFFIXES]
        if not paths and not os.path.isdir(source):
            paths = found  # a glob may ask for any extension
        if not paths:
            raise WoptError(
                f"{source}: expected images in this folder, found none. "
                f'For subfolders, give "{source}/**/*"; for an unusual extension, "{source}/*.EXT".'
                if os.path.isdir(source)
                else f"{source}: expected a folder or a glob of images, found no such folder or file."
            )
        return cls(source, tuple(sorted({os.path.abspath(path) for path in paths}, key=_natural)))

    def __len__(self) -> int:
        return len(self.paths)

    def without(self, *others: "Listing") -> "Listing":
        """Leave to narrower listings the files that they name, as a folder does to "folder/*_gt.png"."""
        mine = set(self.paths)
        taken = {path for other in others if set(other.paths) < mine for path in other.paths}
        kept = tuple(path for path in self.paths if path not in taken)
        return Listing(self.source, kept) if taken and kept else self

    @cached_property
    def names(self) -> list[str]:
        """Paths without their extensions, and without the folder names that all of them have."""
        parts = [os.path.splitext(path)[0].split(os.sep) for path in self.paths]
        shared = set.intersection(*(set(enumerate(folders)) for *folders, _ in parts))
        return ["/".join(part for at, part in enumerate(path) if (at, part) not in shared) for path in parts]

    @cached_property
    def words(self) -> list[Tokens]:
        return [tokens(name) for name in self.names]

    def narrower(self, most: int = 16) -> Iterator["Listing"]:
        """The largest parts that a glob on the start or the end of the names picks out."""
        by_name = [os.path.basename(path) for path in self.paths]
        counts = Counter(pattern for name in by_name for pattern in _affix_globs(name))
        folder, seen = os.path.dirname(_pattern(self.source)), {frozenset(by_name)}
        # Of the globs that pick the same files, the longest says the most.
        for pattern in sorted(counts, key=lambda pattern: (-counts[pattern], -len(pattern), pattern)):
            names = frozenset(matching(by_name, pattern))
            if names not in seen:
                seen.add(names)
                paths = tuple(path for path, name in zip(self.paths, by_name, strict=True) if name in names)
                yield Listing(os.path.join(folder, pattern), paths)
            if len(seen) > most:
                return


def _pattern(source: str) -> str:
    if os.path.isdir(source):
        return os.path.join(glob.escape(source), "*")
    return glob.escape(source) if os.path.isfile(source) else source


def _affix_globs(name: str) -> set[str]:
    cuts = {cut for token in _TOKEN.finditer(name) for cut in token.span()} - {0, len(name)}
    return {form for cut in cuts for form in (glob.escape(name[:cut]) + "*", "*" + glob.escape(name[cut:]))}


def _natural(path: str) -> tuple[str, str]:
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), path.casefold()), path
