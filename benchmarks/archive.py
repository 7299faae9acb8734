"""`wopt apply` with a NILC model on folder trees of small pages: time and memory as they grow."""

import argparse
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import print_row, run_python, run_wopt

PAGES_IN_A_FOLDER = 100


def write_tree(folder, originals, count):
    for number in range(count):
        path = folder / f"book-{number // PAGES_IN_A_FOLDER}" / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(originals[number % len(originals)], path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, nargs="+", default=[500, 5000])
    parser.add_argument("--side", type=int, default=512, help="of a page, in pixels")
    parser.add_argument("--scheduler", help="a running Dask cluster with as many threads as this machine")
    options = parser.parse_args()
    cluster = ["--scheduler", options.scheduler] if options.scheduler else []
    with TemporaryDirectory() as scratch:
        data, model, pages, results = (Path(scratch, name) for name in ("data", "model", "pages", "results"))
        run_python(Path(__file__).with_name("inputs.py"), data, "binary", options.side, 10)
        run_wopt("nilc", data / "training.set", "-o", model)
        print_row("pages", "seconds", "peak MiB", "pages/s/core", "skipping, s")
        for count in sorted(options.pages):
            write_tree(pages, sorted(data.glob("page-*")), count)
            line = "apply", model, pages, "-o", results / str(count), *cluster
            first, again = run_wopt(*line), run_wopt(*line, "--skip-existing")
            rate = count / first.seconds / os.cpu_count()
            print_row(count, first.seconds, first.peak_mib, rate, again.seconds)
    print(f"A million such pages: {1e6 / rate / 3600:.2f} core-hours.")


if __name__ == "__main__":
    main()
