"""A whole experiment, which leaves a folder of everything it made."""

import json
from pathlib import Path

from wopt.base.errors import WoptError
from wopt.base.files import MARK, atomic_write, check_output
from wopt.data.dataset import Dataset
from wopt.experiments.config import Config
from wopt.experiments.training import Trained, train_config
from wopt.operators.batch import Batch
from wopt.operators.jobs import plan_jobs

FILES = {"config": "config.yaml", "model": "model.wopt", "measures": "measures.json", "plot": "progress.png"}


def run_config(config: Config, folder: Path, overwrite: bool = False) -> tuple[Trained, dict[str, Path]]:
    """Gives what was trained, and the files that were written."""
    paths = {role: folder / name for role, name in FILES.items()}
    for path in paths.values():
        check_output(path, overwrite)
    jobs = []
    if config.data.test and config.data.training:
        task = Dataset(config.data.training, config.seeded_reading, keep_pages=False).task
        jobs = plan_jobs(
            [Path(config.data.test)], folder / "results", task, overwrite=overwrite, keep_folders=True
        )

    trained = train_config(config, paths["model"])
    trained.config.write(paths["config"])
    per_image = trained.evaluation.as_dict(per_image=True) if trained.evaluation else {}
    with atomic_write(paths["measures"]) as scratch:
        scratch.write_text(
            json.dumps({"format": MARK} | trained.summary() | per_image, indent=1), encoding="utf-8"
        )
    if progress := trained.operator.record.get("nilc"):
        from wopt.report.progress import plot_progress

        plot_progress(progress, paths["plot"])
    else:
        paths.pop("plot").unlink(missing_ok=True)  # an earlier run's would mislead
    if jobs:
        paths["results"] = folder / "results"
        if failed := Batch(trained.operator, config.reading, paths["model"]).run(jobs).failed:
            raise WoptError(next(iter(failed.values())))
    return trained, paths
