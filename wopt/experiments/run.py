"""A whole experiment, which leaves a folder of everything it made."""

import json
from pathlib import Path

from wopt.base.errors import WoptError
from wopt.base.files import MARK, atomic_write, check_output
from wopt.data.dataset import Dataset
from wopt.data.meaning.task import Task
from wopt.experiments.config import Config
from wopt.experiments.training import Trained, train_config
from wopt.operators.base import Operator
from wopt.operators.batch import Batch
from wopt.operators.jobs import Job, plan_jobs
from wopt.operators.measures import Evaluation
from wopt.report.findings import Findings
from wopt.report.per_image import write_csv
from wopt.report.progress import plot_progress

FILES = {
    "config": "config.yaml",
    "model": "model.wopt",
    "measures": "measures.json",
    "plot": "progress.png",
    "report": "report.html",
    "csv": "report.csv",
}


def run_config(config: Config, folder: Path, overwrite: bool = False) -> tuple[Trained, dict[str, Path]]:
    """Gives what was trained, and the files that were written."""
    paths, results = {role: folder / name for role, name in FILES.items()}, folder / "results"
    for path in paths.values():
        check_output(path, overwrite)
    jobs: list[Job] = []
    findings: Findings | None = None

    def plan_results(task: Task) -> None:
        assert config.data.test
        jobs.extend(
            plan_jobs([Path(config.data.test)], results, task, overwrite=overwrite, keep_folders=True)
        )

    def evaluate(operator: Operator, test: Dataset, skip_border: bool) -> Evaluation:
        nonlocal findings
        findings = Findings(operator, test, skip_border)
        return findings.evaluation

    logs = {"logs": folder / "logs"} if config.operator.has_network else {}
    trained = train_config(
        config, paths["model"], check=plan_results, evaluate=evaluate, folder=logs.get("logs")
    )
    paths |= logs
    trained.config.write(paths["config"])
    _write_measures(trained, paths["measures"])
    if progress := trained.operator.record.get("nilc"):
        plot_progress(progress, paths["plot"])
    else:
        _drop(paths, "plot")
    if findings is None:
        _drop(paths, "report", "csv")
        return trained, paths
    from wopt.report.page import write_page  # matplotlib takes a second to import

    write_page(findings, str(paths["model"]), paths["report"], paths["csv"])
    write_csv(findings.evaluation, paths["csv"])
    if failed := Batch(trained.operator, config.reading, paths["model"]).run(jobs).failed:
        raise WoptError(next(iter(failed.values())))
    return trained, paths | {"results": results}


def _write_measures(trained: Trained, path: Path) -> None:
    per_image = trained.evaluation.as_dict(per_image=True) if trained.evaluation else {}
    with atomic_write(path) as scratch:
        scratch.write_text(
            json.dumps({"format": MARK} | trained.summary() | per_image, indent=1), encoding="utf-8"
        )


def _drop(paths: dict[str, Path], *roles: str) -> None:
    """This run has no such file, and an earlier run's would mislead."""
    for role in roles:
        paths.pop(role).unlink(missing_ok=True)
