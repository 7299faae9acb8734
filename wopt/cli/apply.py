"""wopt apply: run a model on images."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from wopt.base.errors import WoptError
from wopt.cli import options
from wopt.cli.terminal import Terminal
from wopt.data.meaning.reading import Reading
from wopt.operators.archive.batch import Batch
from wopt.operators.archive.failures import FAILURES
from wopt.operators.archive.jobs import plan_jobs
from wopt.operators.model_file import load


@click.command("apply")
@click.argument("model", type=options.FILE)
@click.argument("sources", metavar="(IMAGE... | FOLDER | SET)", type=options.FILE, nargs=-1, required=True)
@click.option("-o", "--output", type=options.FILE, required=True, metavar="FOLDER", help="Where results go.")
@click.option("--probabilities", is_flag=True, help="Also write a map for each class.")
@click.option("--include", metavar="GLOB", multiple=True, help="Take only the inputs that match.")
@click.option("--skip-existing", is_flag=True, help="Keep results of the same model and the same input.")
@options.overwrite
@options.inputs
@options.terminal
@options.scheduler
def command(
    model: Path,
    sources: tuple[Path, ...],
    output: Path,
    probabilities: bool,
    include: tuple[str, ...],
    skip_existing: bool,
    overwrite: bool,
    terminal: Terminal,
    **reading: Any,
) -> None:
    """Run a model on images, on a folder tree, or on the inputs and masks of a set.

    \b
    Examples:
      wopt apply model.wopt page.png -o results
      wopt apply model.wopt scans -o results --include "*.tif" --probabilities
      wopt apply model.wopt results/wopt-failed.json -o results
    """
    operator = load(model)
    batch = Batch(operator, Reading().updated(**reading), model, skip_existing)
    jobs = plan_jobs(
        sources, output, operator.task, probabilities=probabilities, include=include, overwrite=overwrite
    )
    try:
        outcome = batch.run(jobs)
    except WoptError as error:  # the cluster's: an image's failure is in the outcome
        raise WoptError(f"{error} To keep the results so far, add --skip-existing.") from None
    for failure in outcome.failed:
        click.echo(f"Error: {failure.problem}", err=True)
    failed = [{"input": failure.input, "problem": failure.problem} for failure in outcome.failed]
    result = {"folder": output, "written": outcome.written, "skipped": outcome.skipped, "failed": failed}
    terminal.show(result | ({"failures": output / FAILURES} if failed else {}), _lines)
    if failed:
        raise SystemExit(1)


def _lines(result: dict[str, Any]) -> Iterator[str]:
    others = {"up to date": result["skipped"], "failed": len(result["failed"])}
    notes = "".join(f"; {count} {what}" for what, count in others.items() if count)
    yield f"Wrote {result['written']} result{'s' * (result['written'] != 1)} to {result['folder']}{notes}."
    if result["failed"]:
        yield f"To try the failures again, give {result['failures']} in place of the inputs."
