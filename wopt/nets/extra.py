"""The packages of the optional extra."""

from importlib import import_module

from wopt.base.errors import WoptError


def require_package(name: str = "torch", needed_by: str = "Networks") -> None:
    try:
        import_module(name)
    except ImportError as error:
        raise WoptError(
            f"{needed_by} need {'PyTorch' if name == 'torch' else name}, which cannot be imported ({error}). "
            'In wopt\'s folder, run: pip install ".[nets]"'
        ) from None
