"""TRIOS's Imageset file: one folder for each role, then a group of file names for each example."""

# ruff: noqa: PTH100, PTH111, PTH118, PTH120
# pathlib would take most of the time of reading a set.

import os
from collections.abc import Sequence

from wopt.base.errors import WoptError
from wopt.base.files import PathLike
from wopt.data import trios_text
from wopt.data.trios_text import Line, excerpt

_FIELDS = {"n": "the number of examples", "f": "the number of files in an example"}
_ROLES = {2: "input, ideal", 3: "input, ideal, mask"}


def read_groups(path: PathLike) -> list[list[str]]:
    """Return each example's two or three absolute paths."""
    fields, lines = trios_text.read(path, "IMGSET", _FIELDS)
    count, width = fields["n"], fields["f"].value
    if width not in _ROLES:
        raise WoptError(
            f"{path}, line {fields['f'].line}: expected '.f 2' ({_ROLES[2]}) or '.f 3' ({_ROLES[3]}), "
            f"found '.f {width}'."
        )
    folders, blocks = _split_off_folders(path, _blocks(lines), width)
    groups = [group for block in blocks for group in _groups(path, block, folders)]
    if not groups:
        raise WoptError(f"{path}: expected groups of file names ({_ROLES[width]}), found none.")
    if len(groups) != count.value:
        raise WoptError(
            f"{path}, line {count.line}: '.n {count.value}' disagrees with the list, which has {len(groups)} "
            f"(lines {groups[0][0].number} to {groups[-1][-1].number}, after {width} folder lines). "
            f"Mend the list, or write '.n {len(groups)}' if it is complete."
        )
    base = _real_folder(path)
    roots = [os.path.join(base, os.path.expanduser(folder)) for folder in folders]
    return [
        [
            os.path.normpath(os.path.join(root, _name(line.text)))
            for root, line in zip(roots, group, strict=False)
        ]
        for group in groups
    ]


def write_groups(path: PathLike, groups: Sequence[Sequence[str]]) -> None:
    if not groups:
        raise WoptError(f"{path}: cannot be written: the Imageset has no examples.")
    width = max(map(len, groups))
    folder, real_folder = os.path.dirname(os.path.abspath(path)), _real_folder(path)
    lines = ["./"] * width
    for group in groups:
        names = [_relative(os.path.abspath(name), folder, real_folder) for name in group]
        for name in names:
            if name != _name(name.strip()) or any(c in "\0\n\r" or "\ud800" <= c <= "\udfff" for c in name):
                raise WoptError(
                    f"{path}: an Imageset file cannot hold the name {name!r}. Rename that file in UTF-8, "
                    "without backslashes, line breaks, or spaces or quotes at its ends."
                )
        lines += ["", *names, *[""] * (width - len(names))]
    trios_text.write(path, "IMGSET", {"n": len(groups), "f": width}, lines)


def _blocks(lines: list[Line]) -> list[list[Line]]:
    """Split at blank lines, unless the file is double-spaced, where they say nothing."""
    blocks: list[list[Line]] = []
    for line in lines:
        if not blocks or line.number > blocks[-1][-1].number + 1:
            blocks.append([])
        blocks[-1].append(line)
    return [lines] if len(blocks) == len(lines) else blocks


def _split_off_folders(
    path: PathLike, blocks: list[list[Line]], width: int
) -> tuple[list[str], list[list[Line]]]:
    first = blocks[0]
    if len(first) < 2:
        where = f"{path}, line {first[0].number}" if first else path
        raise WoptError(
            f"{where}: expected {width} folder lines ({_ROLES[width]}) after '.d', found {len(first)}. "
            "Write './' for the set's own folder."
        )
    # The mask folder may be blank with '.f 3', and may be there unused with '.f 2'.
    taken = 3 if len(first) > 2 and _is_folder(first[2].text) else width
    folders = [_name(line.text) for line in first[:taken]]
    return [*folders, ""][:width], [first[taken:], *blocks[1:]]


def _groups(path: PathLike, block: list[Line], folders: list[str]) -> list[list[Line]]:
    """Cut a run of names into examples. The last may lack its mask, since that line is then blank."""
    width = len(folders)
    for line in block:
        if _is_folder(line.text):
            raise trios_text.unexpected(path, line, f"a file name after the {width} folder lines")
    groups = [block[start : start + width] for start in range(0, len(block), width)]
    if len(block) % width == 1:
        raise WoptError(
            f"{path}, line {block[0].number}: '.f {width}' asks for {width} names an example "
            f"({_ROLES[width]}), but the group that starts with {excerpt(block[0].text)} has {len(block)}. "
            "Add or remove a name, or correct '.f'."
        )
    if len(block) % width == 2 and (folders[0], block[-2].text) == (folders[1], block[-1].text):
        raise WoptError(
            f"{path}, line {block[-1].number}: expected an ideal image, found the input "
            f"{excerpt(block[-1].text)} again. If that is the mask, add the ideal above it."
        )
    return groups


def _name(text: str) -> str:
    """Undo what Windows adds: backslashes, and the quotes of "Copy as path"."""
    if len(text) > 2 and text[0] == text[-1] == '"':
        text = text[1:-1]
    return text.replace("\\", "/")


def _is_folder(text: str) -> bool:
    return text.endswith(("/", "\\")) or text in (".", "..")


def _real_folder(path: PathLike) -> str:
    """Links are resolved so that `..` in a name means what it means to the file system."""
    return os.path.realpath(os.path.dirname(path))


def _relative(name: str, folder: str, real_folder: str) -> str:
    """Relative where the set and the image could move together, that is, share more than the root."""
    if name.startswith(folder + os.sep):
        name = name[len(folder) + 1 :]
    elif name.split(os.sep)[:2] == real_folder.split(os.sep)[:2]:  # noqa: PTH206
        name = os.path.relpath(name, real_folder)
    return name.replace(os.sep, "/")
