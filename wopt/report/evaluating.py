"""Scoring a model or a folder of results, with the files that show how it went."""

import os
from pathlib import Path
from typing import Any

from wopt.base.errors import WoptError
from wopt.base.files import PathLike, check_output
from wopt.data.dataset import SetLike, as_dataset
from wopt.data.windows import WindowLike, as_window
from wopt.operators.base import Operator
from wopt.operators.model_file import load
from wopt.operators.scoring import evaluation
from wopt.operators.scoring.measures import Evaluation


def evaluate(
    subject: Operator | PathLike,
    imageset: SetLike,
    *,
    report: PathLike | None = None,
    csv: PathLike | None = None,
    skip_border: bool = False,
    window: WindowLike | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> Evaluation:
    """Score an operator, a model file or a folder of result images.

    `report` names an HTML page to write, and `csv` each image's measures, which otherwise go beside the
    page. `skip_border` leaves out half a window at each border: the operator's, unless `window` is given.
    """
    files = output_files(report, csv)
    for path in files.values():
        check_output(path, overwrite)
    dataset, border = as_dataset(imageset, keep_pages=False, **reading), _border(skip_border, window)
    contender: Any
    if isinstance(subject, Operator):
        contender, name = subject, type(subject).__name__
    elif Path(name := os.fspath(subject)).is_dir():
        from wopt.operators.scoring.result_folder import ResultFolder

        contender = ResultFolder(name, dataset)
    else:
        contender = load(name)

    if report is None:
        measured = evaluation.evaluate(contender, dataset, border)
    else:
        from wopt.report.findings import Findings
        from wopt.report.page import write_page

        findings = Findings(contender, dataset, border)
        write_page(findings, name, report, files["csv"])
        measured = findings.evaluation
    if "csv" in files:
        from wopt.report.csv_files import write_csv

        write_csv(measured.per_image(), files["csv"])
    return measured


def output_files(report: PathLike | None, csv: PathLike | None) -> dict[str, Path]:
    """The suffixes are fixed, so that a slip cannot replace a model, which has wopt's mark too."""
    files = {}
    if report is not None:
        files["report"] = _named(report, ".html", ".htm")
        files["csv"] = files["report"].with_suffix(".csv")
    if csv is not None:
        files["csv"] = _named(csv, ".csv")
    return files


def _named(path: PathLike, *suffixes: str) -> Path:
    if Path(path).suffix.lower() not in suffixes:
        raise WoptError(f"{path}: expected a name that ends in {suffixes[0]}.")
    return Path(path)


def _border(skip_border: bool, window: WindowLike | None) -> evaluation.SkipBorder:
    if window is None:
        return skip_border
    height, width = as_window(window).shape
    return height // 2, width // 2
