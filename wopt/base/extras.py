"""The packages of the optional extras."""

from importlib import import_module

from wopt.base.errors import WoptError

_PACKAGES = {  # its usual name, and the extra that installs it
    "torch": ("PyTorch", "nets"),
    "onnx": ("onnx", "nets"),
    "distributed": ("Dask", "cluster"),
}


def require_package(module: str, needed_by: str) -> None:
    try:
        import_module(module)
    except ImportError as error:
        name, extra = _PACKAGES[module]
        raise WoptError(
            f"{needed_by} need {name}, which cannot be imported ({error}). "
            f'In wopt\'s folder, run: pip install ".[{extra}]"'
        ) from None
