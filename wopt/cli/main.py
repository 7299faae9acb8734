"""The `wopt` command. Each subcommand's module is imported only when it runs."""

import gc
import os
import signal
import threading
import time
from importlib import import_module
from typing import Any

import click

from wopt.base.errors import WoptError

COMMANDS = {
    "train": "Learn an operator from an Imageset.",
    "nilc": "Combine a few small operators, chosen by NILC.",
    "eval": "Score a model on a test set.",
    "apply": "Run a model on images.",
    "run": "Run a whole experiment from a YAML config.",
    "inspect": "Show what a model is and what it learned.",
    "export": "Write a model in another tool's format.",
    "set": "Pair images by name and write an Imageset file.",
    "check": "Say what a set holds, and everything wrong with it.",
    "filter": "Show what a filter does to an image.",
}
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        return import_module(f"wopt.cli.{name}").command if name in COMMANDS else None

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, context: click.Context) -> Any:
        context.meta["wopt.started"] = time.monotonic()
        from wopt.cli.terminal import showing_messages

        try:
            with showing_messages():
                return super().invoke(context)
        except WoptError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'Output'}: {error.strerror or error}.") from None
        except MemoryError:
            raise click.ClickException("Out of memory. Try fewer --jobs, or a lower --memory.") from None
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            context.exit(_INTERRUPTED)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="wopt")
def wopt() -> None:
    """Learn image operators from pairs of input and ideal images.

    \b
    Example:
      wopt set pages/ labels/ -o training.set
      wopt train training.set -o model.wopt
      wopt apply model.wopt new-pages/ -o results/
    """


def main() -> None:
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")  # or its idle threads spin on wopt's cores
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files are removed
    if os.name == "posix":
        _leave_soon_after_a_signal()
    # Imports make many objects and no garbage. Searching them, now and at exit, costs a tenth of a short run.
    gc.set_threshold(50_000)
    try:
        wopt(prog_name="wopt")
    finally:
        gc.freeze()


def _leave_soon_after_a_signal() -> None:
    """Python handles Ctrl-C between calls, and one call into a library can take minutes."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)

    def watch() -> None:
        while os.read(reader, 1)[0] not in (signal.SIGINT, signal.SIGTERM):
            pass
        time.sleep(1)
        click.echo("Interrupted.", err=True)
        os._exit(_INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()
