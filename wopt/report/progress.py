"""The plot of a NILC run."""

from collections.abc import Mapping
from typing import Any

from wopt.base.files import PathLike
from wopt.report.figures import BLUE, GREY, ORANGE, new_figure, save_figure


def plot_progress(progress: Mapping[str, Any], save_fig_as: PathLike | None = None) -> Any:
    """Error and operator count at each iteration, and at each lambda of a sweep. Gives the figure.

    Without `save_fig_as`, the figure is pyplot's: `matplotlib.pyplot.show()` shows it.
    """
    sweep = [run for run in progress.get("sweep", ()) if run["operators"]]
    has_sweep = len(progress.get("sweep", ())) > 1
    figure = new_figure(10.5 if has_sweep else 6.5, 4.8, on_screen=save_fig_as is None)
    layout = [["error", "sweep"], ["count", "sweep"]] if has_sweep else [["error"], ["count"]]
    axes = figure.subplot_mosaic(layout)
    _draw_iterations(axes["error"], axes["count"], progress)
    if has_sweep:
        _draw_sweep(axes["sweep"], sweep, progress["lamb"])
    for each in axes.values():
        each.spines[["top", "right"]].set_visible(False)
        each.xaxis.get_major_locator().set_params(integer=True)
    if save_fig_as is not None:
        save_figure(figure, save_fig_as)
    return figure


def _draw_iterations(errors: Any, counts: Any, progress: Mapping[str, Any]) -> None:
    best, iterations = progress["best_iteration"][-1], range(1, len(progress["val_error"]) + 1)
    counts.sharex(errors)
    for axes, key, label in ((errors, "val_error", "error on set 2"), (counts, "num_operators", "operators")):
        axes.step(iterations, progress[key], ".-", where="post", color=BLUE)
        axes.axvline(best + 1, color=GREY, linestyle=":")
        axes.plot(best + 1, progress[key][best], "o", color=ORANGE, label=f"chosen: iteration {best + 1}")
        axes.set_ylabel(label)
        axes.set_ylim(bottom=0)
    errors.legend(frameon=False)
    errors.set_title(f"NILC, lambda {progress['lamb']:g}" if "lamb" in progress else "NILC")
    counts.set_xlabel("iteration")
    counts.yaxis.get_major_locator().set_params(integer=True)


def _draw_sweep(axes: Any, sweep: list[dict[str, Any]], chosen: float) -> None:
    lambdas_at: dict[tuple[int, float], list[float]] = {}
    for run in sweep:
        lambdas_at.setdefault((run["operators"], run["cv_error"]), []).append(run["lambda"])
    for point, lambdas in lambdas_at.items():
        axes.plot(*point, "o", color=ORANGE if chosen in lambdas else BLUE)
        label = ", ".join(f"{each:g}" for each in lambdas)
        axes.annotate(label, point, xytext=(0, 6), textcoords="offset points", ha="center", fontsize=9)
    axes.margins(0.12)
    axes.set(xlabel="operators", ylabel="cross-validated error on set 2", title="Each lambda")
