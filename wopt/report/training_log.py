"""What a network's training leaves to look at: TensorBoard events, each epoch's grids, and a GIF."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from wopt.base.files import atomic_write
from wopt.data.meaning.task import Task
from wopt.nets.session import Epoch, Preview
from wopt.report.painters import class_colours, packed, packed_pixels, unscored_colour

log = logging.getLogger(__name__)

_CELL, _GAP, _CAPTION, _LABELS = 128, 4, 18, 44  # pixels
_ROWS = ("input", "ideal", "result")
_FRAME_MILLISECONDS, _MOST_FRAMES = 400, 100
_GRIDS, _EVENTS = "epoch-?????-*.png", "events.out.tfevents.*"


class TrainingLog:
    """Call it with each epoch, and close it. A run's first epoch clears what an earlier run left."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._is_open = folder, False
        self._events: Any = None

    def __call__(self, epoch: Epoch) -> None:
        if not self._is_open:
            self._open(epoch)
        grids = {
            name: grid(preview, epoch.task, f"{name}, epoch {epoch.number}, step {epoch.step}")
            for name, preview in epoch.previews.items()
        }
        for name, picture in grids.items():
            with atomic_write(self.folder / f"epoch-{epoch.number:05}-{name}.png") as scratch:
                picture.save(scratch, "PNG", compress_level=1)
        if self._events:
            for name, value in epoch.measures.items():
                self._events.add_scalar(name.replace(" ", "/"), value, epoch.step)
            for name, picture in grids.items():
                self._events.add_image(f"{name}/grid", np.asarray(picture), epoch.step, dataformats="HWC")
            self._events.flush()

    def close(self) -> None:
        if self._events:
            self._events.close()

    def animate(self) -> None:
        """Each frame has an epoch's grids side by side."""
        epochs: dict[str, list[Path]] = {}
        for path in sorted(self.folder.glob(_GRIDS)):
            epochs.setdefault(path.name.split("-")[1], []).append(path)
        step = len(epochs) // _MOST_FRAMES + 1
        shown = list(epochs.values())[::-step]  # counted from the last, so that it is among them
        frames = [_frame(paths) for paths in reversed(shown)]
        if frames:
            with atomic_write(self.folder / "training.gif") as scratch:
                frames[0].save(
                    scratch,
                    "GIF",
                    append_images=frames[1:],
                    save_all=True,
                    duration=_FRAME_MILLISECONDS,
                    loop=0,
                    optimize=False,
                )

    def _open(self, epoch: Epoch) -> None:
        self._is_open = True
        if epoch.is_first:
            for path in [*self.folder.glob(_GRIDS), *self.folder.glob(_EVENTS)]:
                path.unlink()
        try:
            from torch.utils.tensorboard import SummaryWriter
        except ImportError:
            log.warning("No TensorBoard events are written. For them, run: pip install tensorboard")
        else:
            self._events = SummaryWriter(self.folder, purge_step=epoch.step)


def grid(preview: Preview, task: Task, caption: str) -> Image.Image:
    """A column for each crop."""
    step = _CELL + _GAP
    picture = Image.new("RGB", (_LABELS + len(preview.images) * step, _CAPTION + len(_ROWS) * step), "white")
    pen = ImageDraw.Draw(picture)
    pen.text((_LABELS, 3), caption, "black")
    for row, (label, cells) in enumerate(zip(_ROWS, _painted(preview, task), strict=True)):
        pen.text((_GAP, _CAPTION + row * step + _CELL // 2), label, "black", anchor="lm")
        for column, colours in enumerate(cells):
            cell = Image.fromarray(np.ascontiguousarray(colours)[..., None].view(np.uint8)[..., :3])
            picture.paste(
                cell.resize((_CELL, _CELL), Image.Resampling.NEAREST),
                (_LABELS + column * step, _CAPTION + row * step),
            )
    return picture


def _painted(preview: Preview, task: Task) -> list[np.ndarray]:
    def shades(crops: np.ndarray) -> np.ndarray:
        return np.array([packed_pixels(np.nan_to_num(crop), 0, 1) for crop in crops])

    def labels(crops: np.ndarray) -> np.ndarray:
        colours = packed([class_colours(task)[value] for value in task.target.values])
        painted = colours.take(crops, mode="clip") if task.target.values else shades(crops)
        return np.where(preview.labelled, painted, packed([unscored_colour(task)]))

    return [shades(preview.images), labels(preview.ideals), labels(preview.results)]


def _frame(paths: list[Path]) -> Image.Image:
    side_by_side = Image.fromarray(np.hstack([_read(path) for path in paths]))
    return side_by_side.quantize(method=Image.Quantize.FASTOCTREE)


def _read(path: Path) -> np.ndarray:
    with Image.open(path) as picture:
        return np.asarray(picture.convert("RGB"))
