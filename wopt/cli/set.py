"""wopt set: write an Imageset file from folders or globs."""

import json
from pathlib import Path

import click

from wopt.base.errors import WoptError
from wopt.base.files import check_writable
from wopt.data.sets.pairing import pair_files
from wopt.data.sets.splitting import split_set


@click.command("set", context_settings={"allow_extra_args": True})
@click.argument("inputs")
@click.argument("ideals")
@click.option("--masks", metavar="MASKS|input", help="A folder or glob of masks, or 'input' for the ink.")
@click.option("-o", "--output", required=True, metavar="FILE.set", help="The Imageset to write.")
@click.option("--test", metavar="FILE.set", help="Split off a test set and write it here.")
@click.option(
    "--test-share",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.2,
    show_default=True,
    help="The test set's share of the examples.",
)
@click.option(
    "--group", metavar="REGEX", help="Keep together the inputs in whose names this finds the same text."
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True, help="Of the split.")
@click.option("--skip-unpaired", is_flag=True, help="Leave out files that have no partner.")
@click.option("--overwrite", is_flag=True, help="Replace existing files.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--quiet", is_flag=True, help="Print no summary.")
@click.pass_context
def command(
    context: click.Context,
    inputs: str,
    ideals: str,
    masks: str | None,
    output: str,
    test: str | None,
    test_share: float,
    group: str | None,
    seed: int,
    skip_unpaired: bool,
    overwrite: bool,
    as_json: bool,
    quiet: bool,
) -> None:
    """Pair images by name and write an Imageset file.

    INPUTS and IDEALS are each a folder or a quoted glob.

    \b
    Examples:
      wopt set images labels --masks input -o training.set
      wopt set "scans/*_source.png" "scans/*_gt.png" -o training.set \\
          --test test.set --group "book[0-9]+"
    """
    if context.args:
        raise WoptError(
            f"Expected INPUTS and IDEALS, found {len(context.args) + 2} names. "
            'Put each glob in quotes, as in "images/*.png", so that the shell does not expand it.'
        )
    share_given = context.get_parameter_source("test_share") != click.core.ParameterSource.DEFAULT
    if test is None and (share_given or group is not None):
        raise WoptError("--test-share and --group say how to split off a test set. Add --test FILE.set.")
    paths = [output] if test is None else [output, test]
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise WoptError(f"{test}: expected two files for -o and --test, found one. Rename either.")

    examples = pair_files(inputs, ideals, masks, skip_unpaired=skip_unpaired)
    sets = [examples] if test is None else list(split_set(examples, test_share, group, seed))
    for path in paths:
        check_writable(path)
        if Path(path).exists() and not overwrite:
            raise WoptError(f"{path}: already exists. Choose another name, or replace it with --overwrite.")
    summary: dict[str, object] = {}
    for prefix, path, part in zip(("", "test_"), paths, sets, strict=False):
        part.write(path)
        summary |= {f"{prefix}set": path, f"{prefix}examples": len(part)}
        if not (quiet or as_json):
            first = ", ".join(Path(name).name for name in part[0] if isinstance(name, str))
            click.echo(f"{path}: {len(part)} example{'s' * (len(part) > 1)}, starting with {first}")
    if as_json:
        click.echo(json.dumps(summary))
