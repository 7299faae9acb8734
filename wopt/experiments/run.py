"""A whole experiment, which leaves a folder of everything it made."""

import json
import logging
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from wopt.base.errors import WoptError
from wopt.base.files import MARK, atomic_write, check_output
from wopt.data.dataset import Dataset
from wopt.data.meaning.task import Task
from wopt.experiments.config import Config, CrossValidation
from wopt.experiments.search.grid import Variant
from wopt.experiments.search.trials import search
from wopt.experiments.training import Trained, checked_sets, train_config
from wopt.operators.archive.batch import Batch
from wopt.operators.archive.jobs import Jobs, plan_jobs
from wopt.operators.base import Operator
from wopt.operators.scoring.measures import Evaluation
from wopt.report.csv_files import write_csv
from wopt.report.findings import Findings
from wopt.report.progress import plot_progress
from wopt.report.search import plot_search, search_table

log = logging.getLogger(__name__)

FILES = {
    "config": "config.yaml",
    "model": "model.wopt",
    "measures": "measures.json",
    "grid": "grid.csv",
    "chart": "grid.png",
    "plot": "progress.png",
    "report": "report.html",
    "csv": "report.csv",
}


class Run:
    def __init__(self, folder: Path, overwrite: bool = False) -> None:
        self.folder, self.overwrite = folder, overwrite
        self._paths = {role: folder / name for role, name in FILES.items()}
        self._written: dict[str, Path] = {}
        self._jobs: Jobs | None = None
        self._findings: Findings | None = None

    def perform(self, variants: list[Variant]) -> dict[str, Any]:
        """Train the best variant on all the training images. Gives a summary, with the `files` written."""
        for path in self._paths.values():
            check_output(path, self.overwrite)
        config, summary = self._choose(variants)
        trained = self._train(config)
        summary |= trained.summary()
        trained.config.write(self._path("config"))
        self._write_measures(summary, trained.evaluation)
        if progress := trained.operator.record.get("nilc"):
            plot_progress(progress, self._path("plot"))
        self._write_test_files(trained)
        for role in self._paths.keys() - self._written:  # an earlier run's would mislead
            self._paths[role].unlink(missing_ok=True)
        if "results" not in self._written and (self.folder / "results").exists():
            log.warning("%s is left from an earlier run. This one has no test set.", self.folder / "results")
        return summary | {"files": self._written}

    def _choose(self, variants: list[Variant]) -> tuple[Config, dict[str, Any]]:
        settings, config = variants[0]
        if not settings and config.cross_validation is None:
            return config, {}
        checked_sets(config, self._plan_results)
        best, found = search(variants, config.cross_validation or CrossValidation())
        write_csv(search_table(found), self._path("grid"))
        plot_search(found, self._path("chart"))
        return replace(best, cross_validation=None), {"cross_validation": found}

    def _train(self, config: Config) -> Trained:
        if config.operator.has_network:
            self._written["logs"] = self.folder / "logs"
        model, logs = self._path("model"), self._written.get("logs")
        return train_config(config, model, check=self._plan_results, evaluate=self._evaluate, folder=logs)

    def _plan_results(self, test: str, task: Task) -> None:
        results = self.folder / "results"
        self._jobs = plan_jobs([Path(test)], results, task, overwrite=self.overwrite, keep_folders=True)

    def _evaluate(self, operator: Operator, test: Dataset, skip_border: bool) -> Evaluation:
        self._findings = Findings(operator, test, skip_border)
        return self._findings.evaluation

    def _write_measures(self, summary: dict[str, Any], evaluation: Evaluation | None) -> None:
        measures = {"format": MARK} | summary | (evaluation.as_dict(per_image=True) if evaluation else {})
        with atomic_write(self._path("measures")) as scratch:
            scratch.write_text(json.dumps(measures, indent=1, default=str), encoding="utf-8")

    def _write_test_files(self, trained: Trained) -> None:
        if self._findings is None or self._jobs is None:
            return
        from wopt.report.page import write_page  # matplotlib takes a second to import

        model = self._paths["model"]
        write_page(self._findings, str(model), self._path("report"), self._path("csv"))
        write_csv(self._findings.evaluation.per_image(), self._path("csv"))
        if failed := Batch(trained.operator, trained.config.reading, model).run(self._jobs).failed:
            raise WoptError(failed[0].problem)
        self._written["results"] = self.folder / "results"

    def _path(self, role: str) -> Path:
        """Of a file that this run writes."""
        return self._written.setdefault(role, self._paths[role])
