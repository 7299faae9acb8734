"""Time every feature through each interface, at each instruction-set level and with one thread.

The pages are synthetic. The run ends with the worst gaps: to the floor of `apply`, between levels, and
between one thread and all.
"""

import argparse
import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from features import FEATURES
from floor import floor_of
from timing import print_row, run_python, run_seconds, run_wopt, timed

import wopt_ext

HERE = Path(__file__).parent
SIZES = {"small": (256, 2), "large": (1536, 4)}  # a page's side, and the pages in each set
STEPS = "train", "apply", "eval", "save", "load", "report"
WAYS = ["cli", "yaml", "python", "1-thread", *wopt_ext.LEVELS[:-1]]


def in_python(config_path, jobs):
    """Prints the seconds of each step. Libraries that are imported on first use count."""
    import wopt
    from wopt.experiments.config import Config
    from wopt.experiments.training import train_config

    config, model, seconds = Config.read(config_path), config_path.with_suffix(".wopt"), {}
    test = wopt.Imageset.read(config_path.with_name("test.set"))
    with wopt.use_jobs(jobs):
        seconds["train"], trained = timed(lambda: train_config(config))
        seconds["save"], _ = timed(lambda: trained.operator.save(model))
        seconds["load"], operator = timed(lambda: wopt.load(model))
        seconds["apply"], _ = timed(lambda: [operator.apply(page) for page, *_ in test])
        seconds["eval"], _ = timed(lambda: operator.eval(test))
        if jobs is None and "WOPT_SIMD" not in os.environ:
            seconds["report"], _ = timed(lambda: wopt.evaluate(operator, test, report=f"{model}.html"))
    print(json.dumps(seconds))


def measure(way, operator, folder):
    """The seconds of each step that this way has, and the peak memory."""
    config, model, test = folder / "feature.yaml", folder / "feature.wopt", folder / "test.set"
    data = {"training": "training.set"} | ({"test": "test.set"} if way == "yaml" else {})
    config.write_text(json.dumps({"data": data, "operator": operator}))
    if way == "cli":
        runs = {
            "train": run_wopt("train", folder / "training.set", "-c", config, "-o", model),
            "apply": run_wopt("apply", model, test, "-o", folder / "results"),
            "eval": run_wopt("eval", model, test),
        }
    elif way == "yaml":
        runs = {"all": run_wopt("run", config, "-o", folder / "run")}
    else:
        level = {"WOPT_SIMD": way} if way in wopt_ext.LEVELS else {}
        jobs = ["--jobs", 1] if way == "1-thread" else []
        process = run_python(__file__, "--in-python", config, *jobs, environment=level)
        return process.result, process.peak_mib
    return {step: run.seconds for step, run in runs.items()}, max(run.peak_mib for run in runs.values())


def print_gaps(title, times, slow, fast, steps, worst=max):
    """The ratios of steps that take long enough to be measured well."""
    ratios = [
        (ways[slow][step] / ways[fast][step], f"{name} {step}")
        for name, ways in times.items()
        for step in steps
        if slow in ways and fast in ways and ways[slow][step] > 0.25
    ]
    if ratios:
        ratios.sort(reverse=worst is max)
        listed = ", ".join(f"{name} {ratio:.2f}" for ratio, name in ratios[:8])
        print(f"{title}: median {ratios[len(ratios) // 2][0]:.2f}; worst: {listed}")


def time_size(size, features, ways):
    side, pages = SIZES[size]
    print(f"\n{size}: {pages} training and {pages} test pages of {side} x {side}. Seconds, and MiB.")
    print_row("", "", *STEPS, "all", "peak", width=(16, 9))
    times, floors = {}, {}
    with TemporaryDirectory() as scratch:
        for name in features:
            kind, operator = FEATURES[name]
            folder = Path(scratch, kind)
            if kind not in floors:
                run_python(HERE / "inputs.py", folder, kind, side, pages)
                floors[kind] = floor_of(folder / "test.set")
            times[name] = {"floor": {"apply": floors[kind]}}
            for way in ways:
                seconds, peak = measure(way, operator, folder)
                times[name][way] = seconds
                cells = (f"{seconds[step]:.3f}" if step in seconds else "" for step in (*STEPS, "all"))
                print_row(name, way, *cells, round(peak), width=(16, 9))
    print_gaps("wopt apply over its floor", times, "cli", "floor", ["apply"])
    print_gaps("The command over Python", times, "cli", "python", ["train", "eval"])
    print_gaps("One thread over all", times, "1-thread", "python", ["train", "eval"], min)
    for level in wopt_ext.LEVELS[:-1]:
        print_gaps(f"{level} over {wopt_ext.LEVELS[-1]}", times, level, "python", ["train", "eval"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--in-python", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--jobs", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.in_python:
        in_python(options.in_python, options.jobs)
        return
    for line in (["--help"], ["apply", "--help"], ["train", "--help"]):
        print(f"wopt {' '.join(line)}: {min(run_seconds('-m', 'wopt', *line) for _ in range(5)):.3f} s")
    for size in options.sizes:
        time_size(size, options.features, options.ways)


if __name__ == "__main__":
    main()
