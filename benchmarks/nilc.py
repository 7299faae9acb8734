"""NILC with the published settings, training plus evaluation: wopt beside NumPy and scikit-learn."""

import argparse
import json
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from timing import print_row, run_python, run_wopt, timed

HERE = Path(__file__).parent


def in_process(level1, level2, test, seed):
    """One cold run through Python. As for the baseline, files are read and imports are left out."""
    import numpy.random  # noqa: F401

    import wopt.data.formats.netpbm
    import wopt.data.formats.png
    import wopt.operators.scoring.evaluation

    nilc = wopt.nilc
    seconds, error = timed(lambda: nilc(level1, level2, seed=seed)[0].eval(test))
    print(json.dumps({"seconds": seconds, "error": error}))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds level1.set, level2.set and test.set")
    parser.add_argument("--prefix", default="", help="of the sets' names")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--no-baseline", action="store_true")
    parser.add_argument("--in-process", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    level1, level2, test = (
        options.folder / f"{options.prefix}{name}.set" for name in ("level1", "level2", "test")
    )
    if options.in_process:
        in_process(level1, level2, test, options.seeds[0])
        return

    rows = []
    print_row("seed", "error", "Python s", "command s", "peak MiB", "baseline error", "baseline s")
    for seed in options.seeds:
        data = options.folder, f"--prefix={options.prefix}"
        call = run_python(__file__, *data, "--in-process", "--seeds", seed).result
        with TemporaryDirectory() as scratch:
            command = run_wopt(
                "nilc", level1, level2, "-o", Path(scratch, "model"), "--test", test, "--seed", seed
            )
        rows.append([command.result["error"], call["seconds"], command.seconds, command.peak_mib])
        if not options.no_baseline:
            baseline = run_python(HERE / "baselines.py", "nilc", *data, "--seed", seed).result
            rows[-1] += [baseline["error"], baseline["train_seconds"] + baseline["test_seconds"]]
        print_row(seed, *rows[-1])

    errors, calls, commands, peaks, *baseline = zip(*rows, strict=True)
    print(f"Median error {median(errors):.5f}; peak memory {max(peaks):.0f} MiB.")
    if baseline:
        total = sum(baseline[1])
        print(
            f"{total / sum(calls):.0f}x the baseline in Python, "
            f"{total / sum(commands):.0f}x as a whole command."
        )


if __name__ == "__main__":
    main()
