"""`wopt train` with no options, as whole processes, beside XGBoost and a random forest."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import print_row, run_python, run_wopt


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds training.set and test.set")
    parser.add_argument("--prefix", default="", help="of the sets' names")
    parser.add_argument("--baselines", nargs="*", default=["xgboost"], choices=["xgboost", "forest"])
    options = parser.parse_args()
    training, test = (options.folder / f"{options.prefix}{name}.set" for name in ("training", "test"))

    print_row("", "error", "mean F1", "train s", "eval s", "peak MiB")
    for preset in ("default", "fast"):
        with TemporaryDirectory() as scratch:
            trained = run_wopt("train", training, "-o", Path(scratch, "model"), "--preset", preset)
            tested = run_wopt("eval", Path(scratch, "model"), test)
        figures, peak = tested.result, max(trained.peak_mib, tested.peak_mib)
        print_row(
            f"wopt {preset}", figures["error"], figures.get("mean_f1"), trained.seconds, tested.seconds, peak
        )
    data = options.folder, f"--prefix={options.prefix}", "--positive", figures.get("positive", 255)
    for name in options.baselines:
        _, peak, theirs = run_python(Path(__file__).with_name("baselines.py"), name, *data)
        f1 = theirs["mean_f1"] if "positive" in figures else None
        print_row(name, theirs["error"], f1, theirs["train_seconds"], theirs["test_seconds"], peak)


if __name__ == "__main__":
    main()
