"""The training loop of every network."""

import logging
import math
import time
from typing import Any, get_args

import msgspec
import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn

from wopt.base.errors import WoptError
from wopt.base.progress import track
from wopt.base.threads import checkpoint
from wopt.data.dataset import Dataset
from wopt.data.meaning.task import Task
from wopt.nets.crops import Crops
from wopt.nets.designs import Design
from wopt.nets.feed import Feed
from wopt.nets.hardware import has_bfloat16, own_generator, own_threads, placed
from wopt.nets.monitor import Monitor
from wopt.nets.objective import Objective
from wopt.nets.optimiser import Optimiser
from wopt.nets.recipe import Augmentation, Recipe
from wopt.nets.session import Epoch, Session
from wopt.nets.snapshot import damaged, restore_snapshot, save_snapshot

log = logging.getLogger(__name__)

_PLAIN_SHARE, _PLAIN_STEPS = 0.1, 150  # at least so much is trained before augmentations are tried
_FREE_SHARE = 0.7  # of the epochs, before batch norm takes its running statistics
_STEPS = 0  # starts the seeds of their crops


class Progress(msgspec.Struct):
    steps: list[int] = []  # of each finished epoch
    measures: list[dict[str, float]] = []
    augment: tuple[Augmentation, ...] = ()
    tried: bool = True  # whether `auto` has added its augmentations


class Loop:
    """Crops depend only on the seed and the step, and the rate on the epoch. So a run can be repeated."""

    def __init__(
        self, design: Design, recipe: Recipe, feed: Feed, task: Task, training: Dataset, held: Dataset | None
    ) -> None:
        if recipe.precision == "auto":
            is_faster = has_bfloat16() and bool(task.target.values) and not design.needs_float32
            recipe = replace(recipe, precision="bfloat16" if is_faster else "float32")
        self.design, self.recipe, self.feed, self.task = design, recipe, feed, task
        self.seed, sets = training.reading.seed, {"training": training, "validation": held}
        self.crops = {
            name: Crops(each, task, feed, design, recipe.crop) for name, each in sets.items() if each
        }
        if recipe.batch == 1 and recipe.crop <= design.stride and not design.trim:
            raise WoptError(
                f"Expected a batch of 2 or more, or a crop of over {design.stride} pixels. Raise one."
            )
        self.progress = Progress(augment=recipe.named_augmentations, tried=not recipe.tries_augmentations)
        pages = [facts.input.digest for facts in training.facts]
        identity = {"design": (design, feed.channel, feed.contrast), "settings": recipe, "seed": self.seed}
        self.identity = msgspec.to_builtins(identity | {"images": (pages, task)})

    def run(self, session: Session) -> nn.Module:
        with own_generator(), torch.enable_grad(), own_threads():
            self._reseed()
            self.module = placed(self.design.module(self.feed.channels, self.task.target.outputs))
            self.objective = Objective(self.module, self.task, self.recipe.precision)
            self.optimiser = Optimiser(self.module, self.recipe.decay)
            if session.resume:
                self._resume(session)
            elif session.snapshot:
                session.snapshot.unlink(missing_ok=True)
            epochs, self._upkeep = range(len(self.progress.steps), self.recipe.epochs), 0.0
            for epoch in track(epochs, "Epochs", len(epochs)):
                self._epoch(epoch, session)
        return self.module.eval()

    def threshold(self) -> float:
        """Of a trained network of two classes."""
        if self.recipe.threshold != "auto":
            return self.recipe.threshold
        with own_threads():
            return self._monitor("validation").threshold() if "validation" in self.crops else 0.5

    def record(self) -> dict[str, Any]:
        progress = self.progress
        names = dict.fromkeys(name for each in progress.measures for name in each)
        curve = {name: [each.get(name) for each in progress.measures] for name in names}
        summary = {
            "steps": sum(progress.steps),
            "epochs": len(progress.steps),
            "augment": list(progress.augment),
        }
        summary["validation_error"] = next(
            (error for error in curve.get("validation error", [])[::-1] if error is not None), None
        )
        return {"network": summary, "curve": {"step": np.cumsum(progress.steps).tolist()} | curve}

    def _epoch(self, epoch: int, session: Session) -> None:
        recipe, progress, started = self.recipe, self.progress, time.monotonic()
        end = started + (session.deadline - started) / (recipe.epochs - epoch) - self._upkeep
        before, losses, rate = sum(progress.steps), list[float](), 0.0
        self._reseed()
        self.module.train()
        if epoch >= _FREE_SHARE * recipe.epochs and before >= _PLAIN_STEPS:
            _freeze_statistics(self.module)
        if anneal := getattr(self.module, "anneal", None):
            anneal(epoch / recipe.epochs)
        for step in range(before + 1, before + 1 + recipe.steps_of(epoch, session.deadline < math.inf)):
            if time.monotonic() > end and step > 1:
                break
            checkpoint()
            losses.append(self._step(step, rate := recipe.rate_of(epoch, step)))
        progress.steps.append(len(losses))
        progress.measures.append({})
        is_due = epoch + 1 >= _PLAIN_SHARE * recipe.epochs and sum(progress.steps) >= _PLAIN_STEPS
        if is_due and not progress.tried:
            progress.augment, progress.tried = progress.augment + self._harmless_augmentations(), True
        started = time.monotonic()
        if losses:
            progress.measures[-1] = {"training loss": float(np.mean(losses)), "rate": rate}
            self._report(session)
        if session.snapshot and losses:
            save_snapshot(session.snapshot, self.identity, msgspec.to_builtins(progress), self._tensors())
        self._upkeep = time.monotonic() - started if epoch and losses else 0  # the first has imports in it

    def _step(self, number: int, rate: float) -> float:
        batch = self.crops["training"].batch(self.recipe.batch, [_STEPS, number], self.progress.augment)
        loss = self.objective.loss(self.objective.scores(batch), batch)
        if not math.isfinite(value := loss.item()):
            raise WoptError(f"The network's loss became {value} at step {number}. Try a lower training.rate.")
        loss.backward()
        self.optimiser.step(rate, number)
        return value

    def _monitor(self, name: str) -> Monitor:
        return Monitor(self.objective, self.crops[name], self.recipe.batch)

    def _harmless_augmentations(self) -> tuple[Augmentation, ...]:
        untried = {"wear", *self.progress.augment, *["tones"] * self.feed.is_binary}
        kinds = [kind for kind in get_args(Augmentation) if kind not in untried]
        return self._monitor("validation").harmless(kinds) if "validation" in self.crops else ()

    def _report(self, session: Session) -> None:
        measures, previews = self.progress.measures[-1], {}
        if session.on_epoch:
            previews["training"] = self._monitor("training").preview()
        if "validation" in self.crops:
            loss, error, previews["validation"] = self._monitor("validation").measures()
            measures |= {"validation loss": loss, "validation error": error}
        if session.on_epoch:
            *earlier, last = steps = self.progress.steps
            session.on_epoch(
                Epoch(len(steps), sum(earlier) + last, not any(earlier), self.task, measures, previews)
            )

    def _resume(self, session: Session) -> None:
        if session.snapshot is None or not session.snapshot.exists():
            log.warning("There is no snapshot to resume from, so training starts at the beginning.")
            return
        saved = restore_snapshot(session.snapshot, self.identity, self._tensors())
        try:
            self.progress = msgspec.convert(saved, Progress)
        except msgspec.ValidationError as error:
            raise damaged(session.snapshot, error) from None
        log.info("Resuming after epoch %d of %d.", len(self.progress.steps), self.recipe.epochs)

    def _tensors(self) -> dict[str, Tensor]:
        return self.module.state_dict() | self.optimiser.state()

    def _reseed(self) -> None:
        torch.manual_seed(self.seed << 16 | len(self.progress.steps))


def _freeze_statistics(module: nn.Module) -> None:
    """Those of a few crops are not those of a page, so the last epochs train the network as it is applied."""
    for layer in module.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.eval()
