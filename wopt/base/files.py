"""Reading text, and writing files so that none is ever seen half-written."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wopt.base.errors import WoptError
from wopt.base.limits import MAX_TEXT_BYTES

PathLike = str | os.PathLike[str]

MARK = "written by wopt"  # near the start or the end of each model, plot and report


def read_text(path: PathLike) -> str:
    path = Path(path)
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise WoptError(f"{path}: a text file may hold at most {MAX_TEXT_BYTES >> 20} MiB.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise WoptError(
            f"{path}: expected UTF-8 text. If this is the right file, save it as UTF-8."
        ) from None
    except OSError as error:
        raise WoptError(f"{path}: cannot be read: {error.strerror}.") from None


@contextmanager
def atomic_write(path: PathLike, tag: str = "") -> Iterator[Path]:
    """Yield a scratch path, which takes the final name only once the block has succeeded."""
    path = Path(path)
    with _scratch_beside(path, tag) as scratch:
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())
        scratch.replace(path.resolve())


def remove_scratch(folder: Path, tag: str) -> None:
    """Remove what writes with this tag have left behind, and leave those of other runs."""
    for scratch in folder.glob(f".wopt-{tag}*.part"):
        scratch.unlink(missing_ok=True)


def check_writable(path: PathLike) -> None:
    """Fail now, not after long work, if `path` cannot be written."""
    with _scratch_beside(Path(path)) as scratch:
        scratch.write_bytes(bytes(256))  # even a full disk takes an empty file


def check_output(path: PathLike, overwrite: bool) -> None:
    """As `check_writable`, and refuse to replace a file that lacks wopt's mark."""
    check_writable(path)
    if not overwrite and Path(path).exists() and not _is_marked(Path(path)):
        raise not_ours(path)


def not_ours(path: PathLike) -> WoptError:
    return WoptError(f"{path}: exists, and wopt did not write it. Choose another name, or give --overwrite.")


def _is_marked(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(2048)
        file.seek(max(0, file.seek(0, os.SEEK_END) - 65536))
        return not start or MARK.encode() in start + file.read()


@contextmanager
def _scratch_beside(path: Path, tag: str = "") -> Iterator[Path]:
    try:
        with suppress(FileNotFoundError):  # unlike `exists`, this fails on a name that cannot be made
            if not stat.S_ISREG(path.stat().st_mode):
                raise WoptError(f"{path}: expected the name of a file to write, found a folder or a device.")
        folder = path.resolve().parent
        folder.mkdir(parents=True, exist_ok=True)
        # No image suffix: what a killed run leaves behind must not be taken for a picture.
        scratch = folder / f".wopt-{tag}{os.urandom(6).hex()}.part"
        scratch.touch(exist_ok=False)
        try:
            yield scratch
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise WoptError(f"{path}: cannot be written: {error.strerror or error}.") from None
