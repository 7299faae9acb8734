"""The model file: a zip of one JSON manifest and plain arrays. docs/model-file.md describes it."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from wopt.base import registry
from wopt.base.component import Component, require
from wopt.base.errors import WoptError
from wopt.base.files import MARK, PathLike, atomic_write
from wopt.base.limits import MAX_MODEL_BYTES, MAX_TEXT_BYTES
from wopt.data.meaning.task import Task
from wopt.operators.base import Operator

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"


def save(operator: Operator, path: PathLike) -> None:
    arrays: list[np.ndarray] = []
    manifest = {"format": MARK, "version": FORMAT_VERSION, "operator": _encode(operator, arrays)}
    if sum(array.nbytes for array in arrays) > MAX_MODEL_BYTES:
        raise WoptError(f"{path}: a model may hold at most {MAX_MODEL_BYTES >> 30} GiB. Train a smaller one.")
    with atomic_write(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        # ZipInfo's fixed date makes equal models equal files.
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1))
        for number, array in enumerate(arrays):
            content = io.BytesIO()
            np.save(content, np.ascontiguousarray(array), allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(f"{number}.npy"), content.getvalue(), zipfile.ZIP_DEFLATED, 1)


def load(path: PathLike) -> Any:
    """Open a model file or a TRIOS interval file. Nothing in it is run, and all of it is checked."""
    path = Path(path)
    if not path.is_file():
        raise WoptError(
            f"{path}: expected a model file, found {'a folder' if path.exists() else 'no such file'}."
        )
    if path.suffix.lower() == ".bas" and not zipfile.is_zipfile(path):
        from wopt.operators.intervals import read_intervals

        return read_intervals(path)
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive)
    except WoptError as error:
        raise WoptError(f"{path}: this model cannot be used: {str(error).rstrip('.')}.") from None
    except PermissionError as error:
        raise WoptError(f"{path}: cannot be read: {error.strerror}.") from None
    except Exception as error:  # Damage shows as errors of every type.
        raise WoptError(
            f"{path}: expected a wopt model, found a file that is truncated, damaged or of another kind "
            f"({error}). Copy it again, or train the model again."
        ) from None


def _read(archive: zipfile.ZipFile) -> Operator:
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > MAX_MODEL_BYTES + MAX_TEXT_BYTES or archive.getinfo(_MANIFEST).file_size > MAX_TEXT_BYTES:
        raise WoptError(f"it unpacks to {unpacked:,} bytes, which is past the limit")

    def content(name: str) -> bytes:
        with archive.open(name) as file:
            return file.read(archive.getinfo(name).file_size)  # even if the stream goes on

    manifest = json.loads(content(_MANIFEST))
    require(manifest["format"] == MARK, "format name")
    require(isinstance(manifest["version"], int) and manifest["version"] >= 1, "format version")
    if manifest["version"] > FORMAT_VERSION:
        raise WoptError(f"it has format version {manifest['version']}, which needs a newer wopt")
    unread = set(archive.namelist())

    def read_array(number: int) -> Any:
        unread.remove(name := f"{number}.npy")  # once each, or a small file could stand for a huge model
        return np.load(io.BytesIO(content(name)), allow_pickle=False)

    operator = _decode(manifest["operator"], read_array)
    require(isinstance(operator, Operator), "operator")
    return operator


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, Component):
        node = {"role": value.role, "kind": registry.name_of(type(value))}
        if isinstance(value, Operator):
            node |= {"task": msgspec.to_builtins(value.task), "record": msgspec.to_builtins(value.record)}
        return node | {"settings": _encode(value.settings(), arrays), "state": _encode(value.state(), arrays)}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"dict": {key: _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    if value is None or isinstance(value, bool | int | float | str | np.number | np.bool):
        return value.item() if isinstance(value, np.generic) else value
    raise WoptError(
        f"A model file holds numbers, text, arrays, lists and dicts, not a {type(value).__name__}."
    )


def _decode(node: Any, read_array: Any) -> Any:
    if isinstance(node, list):
        return [_decode(item, read_array) for item in node]
    if not isinstance(node, dict):
        return node
    if "array" in node:
        array = read_array(node["array"])
        require(isinstance(array, np.ndarray) and array.dtype.kind in "biuf", "array")
        return array
    if "dict" in node:
        return {key: _decode(item, read_array) for key, item in node["dict"].items()}
    kind = registry.find(node["role"], node["kind"])
    settings, state = _decode(node["settings"], read_array), _decode(node["state"], read_array)
    # Given as text, a window would be read from that file.
    require(not isinstance(settings.get("window"), str), "window")
    component = kind.rebuild(settings, state)
    if isinstance(component, Operator):
        component.record = msgspec.convert(node["record"], dict[str, Any])
        msgspec.convert(component.record.get("training_pages", []), list[int])
        component.bind(msgspec.convert(node["task"], Task).checked())
    return component
