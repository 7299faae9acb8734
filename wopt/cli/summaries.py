"""Results as lines for a person to read."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from wopt.report.digits import number

_LISTED_VARIANTS = 20
_PER_IMAGE = ("error", "accuracy", "precision", "recall", "specificity", "f1", "psnr")


def training_lines(result: dict[str, Any]) -> Iterator[str]:
    only = "; only the ink is classified" if result["ink_only"] else ""
    if "cross_validation" in result:
        yield from _search_lines(result["cross_validation"])
    yield from result.get("plan", ())
    yield f"Input: {result['input']}{only}"
    yield f"Output: {result['output']}"
    if len(result.get("sweep", ())) > 1:
        rows = [[f"{run['lambda']:g}", run["operators"], run["cv_error"]] for run in result["sweep"]]
        yield from table(["lambda", "operators", "cross-validated error on set 2"], rows)
    if "operators" in result:
        yield "NILC chose {operators} of {iterations} operators, with lambda {lambda:g}.".format(**result)
    if "stages" in result:
        yield from _boosting_lines(result)
    if "network" in result:
        yield _network_line(result["network"])
    if "contest" in result:
        rows = [[entry["name"], entry["error"], "kept" * entry["won"]] for entry in result["contest"]]
        yield from table(["contestant", "held-out error", ""], rows)
    yield f"Trained in {result['training_seconds']:.2f} s."
    if "error" in result:
        yield ""
        yield from evaluation_lines(result)
    yield from file_lines(result["files"])


def file_lines(files: dict[str, Any]) -> Iterator[str]:
    yield ""
    for role, path in files.items():
        yield f"{('CSV' if role == 'csv' else role.capitalize()) + ':':<10}{path}"


def _search_lines(search: dict[str, Any]) -> Iterator[str]:
    from wopt.report.search import ranked

    rows = ranked(search)
    best = f", the best {_LISTED_VARIANTS} of {len(rows)}" * (len(rows) > _LISTED_VARIANTS)
    chosen = " The first is chosen." * (len(rows) > 1)
    yield f"Cross-validation on the training images, in {search['folds']} folds{best}.{chosen}"
    cells = (
        [row["mean"], row["deviation"], f"{row['training_seconds']:.2f}", row["label"]]
        for row in rows[:_LISTED_VARIANTS]
    )
    yield from table([search["measure"], "deviation", "training, s", "settings"], cells)
    yield ""


def _network_line(network: dict[str, Any]) -> str:
    augmented = f", augmented by {', '.join(network['augment'])}" if network["augment"] else ""
    error = network["validation_error"]
    validated = "" if error is None else f"; error on held-out crops {number(error)}"
    return f"The network took {network['steps']:,} steps{augmented}{validated}."


def _boosting_lines(result: dict[str, Any]) -> Iterator[str]:
    threshold = f"; the threshold is {result['threshold']:g}" if "threshold" in result else ""
    yield f"Kept {result['stages']} stage{'s' * (result['stages'] > 1)} of trees{threshold}."
    if context := result.get("context"):
        errors = number(context["error_with"]), number(context["error_without"])
        verdict = "kept" if context["kept"] else "dropped"
        yield "A context level was {}: held-out error {} with it, {} without.".format(verdict, *errors)
    if estimate := result.get("held_out"):
        f1 = f", F1 {number(estimate['f1'])}" if "f1" in estimate else ""
        how = f"trained on half the {result['held_out_by']}, scored on the others"
        yield f"Held-out estimate: error {number(estimate['error'])}{f1} ({how})."
    else:
        yield "No held-out estimate: no part of the training set was held out."


def evaluation_lines(result: dict[str, Any]) -> Iterator[str]:
    images = f"{result['images']} image{'s' * (result['images'] != 1)}"
    yield f"Scored {result['pixels']:,} pixels of {images}: {result['region']}."
    if "mae" in result:
        yield f"MAE {number(result['mae'])}  PSNR {number(result['psnr'])} dB"
        if "baseline" in result:
            mae, psnr = number(result["baseline_error"]), number(result["baseline_psnr"])
            yield f"The input unchanged: MAE {mae}  PSNR {psnr} dB"
    else:
        yield from _class_lines(result)
    if pages := result.get("per_image"):
        keys = [key for key in _PER_IMAGE if key in pages[0]]
        yield from table([*keys, "image"], ([*(page[key] for key in keys), page["image"]] for page in pages))


def _class_lines(result: dict[str, Any]) -> Iterator[str]:
    baseline = f"baseline, {result['baseline']}: error {number(result['baseline_error'])}"
    yield f"error {number(result['error'])}  accuracy {number(result['accuracy'])}  ({baseline})"
    if "positive" in result:
        names = {"precision": "precision", "recall": "recall", "specificity": "specificity", "f1": "F1"}
        figures = "  ".join(f"{name} {number(result[key])}" for key, name in names.items())
        yield f"Positive class {result['positive']}: {figures}  mean F1 per image {number(result['mean_f1'])}"
    keys = ["class", "share", "recall", "iou", "baseline_recall", "baseline_iou"]
    headings = [key.replace("_", " ").replace("iou", "IoU") for key in keys]
    yield from table(headings, ([row[key] for key in keys] for row in result["classes"]))


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    cells = [list(headings), *([number(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
