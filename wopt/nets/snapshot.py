"""What a training run needs to go on, as plain arrays."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from wopt.base.errors import WoptError
from wopt.base.files import atomic_write


def save_snapshot(path: Path, identity: dict[str, Any], progress: Any, tensors: dict[str, Tensor]) -> None:
    arrays: dict[str, Any] = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
    with atomic_write(path) as scratch, scratch.open("wb") as file:
        np.savez(file, run=json.dumps({"identity": identity, "progress": progress}), **arrays)


def restore_snapshot(path: Path, identity: dict[str, Any], tensors: dict[str, Tensor]) -> Any:
    """Fill the tensors, and give the progress."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            run = json.loads(arrays["run"].item())
            changed = [
                key for key, now in json.loads(json.dumps(identity)).items() if run["identity"][key] != now
            ]
            for name, tensor in () if changed else tensors.items():
                tensor.copy_(torch.from_numpy(arrays[name]).reshape(tensor.shape))
            progress = run["progress"]
    except Exception as error:  # Damage shows as errors of every type.
        raise damaged(path, error) from None
    if changed:
        raise WoptError(
            f"{path}: expected a snapshot of this training, found one that differs in its "
            f"{' and '.join(changed)}. Repeat the first command, or leave out --resume to start again."
        )
    return progress


def damaged(path: Path, error: Exception) -> WoptError:
    return WoptError(f"{path}: expected a snapshot, found a damaged file ({error}). Leave out --resume.")
