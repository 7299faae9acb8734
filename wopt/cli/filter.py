"""wopt filter: show one named plane of an image."""

import json
from pathlib import Path

import click

from wopt.base.errors import WoptError
from wopt.base.files import check_writable
from wopt.data.image_writing import read_stamp, write_image
from wopt.data.images import read_header, read_pages
from wopt.filters import INITIALIZERS, Planes
from wopt.filters.names import usage


class _ListingNames(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Filters (a PLANE is another name, and grey if left out)"):
            formatter.write_dl(list(usage().items()))
        with formatter.section("Elements"):
            formatter.write_text(", ".join(["square", "disk", *INITIALIZERS]))


@click.command("filter", cls=_ListingNames)
@click.argument("name")
@click.argument("image")
@click.option("-o", "--output", required=True, metavar="FILE", help="The PNG or TIFF file to write.")
@click.option("--floats", is_flag=True, help="Write the filter's own values, to a TIFF file.")
@click.option("--overwrite", is_flag=True, help="Replace a file that this command did not write.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--quiet", is_flag=True, help="Print no summary.")
def command(
    name: str, image: str, output: str, floats: bool, overwrite: bool, as_json: bool, quiet: bool
) -> None:
    """Show a filter plane of an image, as a learner sees it.

    Brightness is shown as it is. In any other plane, mid-grey is zero.

    \b
    Examples:
      wopt filter sobel_vertical page.png -o edges.png
      wopt filter "hessian_max(normalised(green), sigma=2)" eye.tif -o vessels.png
      wopt filter "closing(size=7, element=quadratic) - grey" page.png -o ink.png
    """
    planes, header = Planes([name]), read_header(image)
    check_writable(output)
    if Path(output).exists():
        if Path(output).samefile(image):
            raise WoptError(f"{output}: this is the input, which is never replaced. Choose another name.")
        if not (overwrite or (read_stamp(output) or "").startswith("filter ")):
            raise WoptError(
                f"{output}: already exists, and wopt filter did not write it. "
                "Choose another name, or replace it with --overwrite."
            )
    pages = (planes.apply(page, floats=floats)[0] for page in read_pages(image))
    write_image(output, pages, dpi=header.dpi, stamp=f"filter {' '.join(name.split())}")
    if as_json:
        click.echo(json.dumps({"filter": name, "output": output, "reach": planes.reach}))
    elif not quiet:
        click.echo(f"{output}: {name}, with a reach of {planes.reach}")
