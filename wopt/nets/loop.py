"""The training loop of every network."""

import logging
import math
import time
from collections.abc import Collection
from typing import Any, get_args

import msgspec
import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn
from torch.nn import functional

from wopt.base.errors import WoptError
from wopt.base.progress import track
from wopt.base.threads import checkpoint
from wopt.classifiers.threshold import best_threshold
from wopt.data.dataset import Dataset
from wopt.data.meaning.targets import Shades
from wopt.data.meaning.task import Task
from wopt.nets.crops import UNLABELLED, Batch, Crops
from wopt.nets.designs import Design
from wopt.nets.feed import Feed
from wopt.nets.hardware import as_batch, device, has_bfloat16, own_generator, own_threads, placed
from wopt.nets.optimiser import Optimiser
from wopt.nets.recipe import Augmentation, Recipe
from wopt.nets.session import Epoch, Preview, Session
from wopt.nets.snapshot import damaged, restore_snapshot, save_snapshot

log = logging.getLogger(__name__)

_WATCHED_BATCHES, _THRESHOLD_BATCHES, _PREVIEWS = 4, 32, 4
_PLAIN_SHARE, _PLAIN_STEPS = 0.1, 150  # at least so much is trained before augmentations are tried
_FREE_SHARE = 0.7  # of the epochs, before batch norm takes its running statistics
_TOLERATED = 1.3  # the held-out loss of augmented crops, over that of plain ones
_STEPS, _WATCHING = 0, 1  # they draw from different seeds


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
        if self.recipe.threshold != "auto" or "validation" not in self.crops:
            return 0.5 if self.recipe.threshold == "auto" else self.recipe.threshold
        odds, ideals = [], []
        with torch.no_grad(), own_threads():
            for number in range(_THRESHOLD_BATCHES):
                batch = self.crops["validation"].batch(self.recipe.batch, [_WATCHING, number])
                scores, labelled = self._scores(batch).cpu().numpy(), self._labelled(batch)
                odds.append((scores[:, 1] - scores[:, 0])[labelled])
                ideals.append(batch.targets[labelled] == 1)
        log_odds, wanted = np.concatenate(odds), np.concatenate(ideals)

        def f1_with(shift: float) -> float:
            given = log_odds + shift > 0
            return 2 * np.count_nonzero(given & wanted) / (given.sum() + wanted.sum())

        return best_threshold(f1_with) if 0 < 2 * wanted.sum() < len(wanted) else 0.5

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
        loss = self._loss(self._scores(batch), batch)
        if not math.isfinite(value := loss.item()):
            raise WoptError(f"The network's loss became {value} at step {number}. Try a lower training.rate.")
        loss.backward()
        self.optimiser.step(rate, number)
        return value

    def _scores(self, batch: Batch) -> Tensor:
        with torch.autocast(device().type, torch.bfloat16, self.recipe.precision == "bfloat16"):
            return self.module(as_batch(batch.images)).float()

    def _loss(self, scores: Tensor, batch: Batch) -> Tensor:
        targets = torch.from_numpy(batch.targets).to(device())
        count = int(np.count_nonzero(self._labelled(batch))) or 1
        if self.task.target.values:
            return (
                functional.cross_entropy(scores, targets.long(), ignore_index=UNLABELLED, reduction="sum")
                / count
            )
        wanted = torch.where(targets.isnan(), scores[:, 0].detach(), targets)
        return functional.smooth_l1_loss(scores[:, 0], wanted, reduction="sum", beta=0.02) / count

    def _labelled(self, batch: Batch) -> np.ndarray:
        return batch.targets != UNLABELLED if self.task.target.values else ~np.isnan(batch.targets)

    @torch.no_grad()
    def _watch(self, name: str, batches: int, augment: Collection[str] = ()) -> tuple[float, Preview]:
        """The loss of some crops, always the same ones, and what the network makes of them."""
        self.module.eval()
        batch = self.crops[name].batch(max(_PREVIEWS, batches * self.recipe.batch), [_WATCHING], augment)
        scores, trim, side = self._scores(batch), self.design.trim, batch.targets.shape[1]
        results = (scores.max(1).indices if self.task.target.values else scores[:, 0]).cpu().numpy()
        images = batch.images[:, trim : trim + side, trim : trim + side]
        return self._loss(scores, batch).item(), Preview(
            images, batch.targets, results, self._labelled(batch)
        )

    def _harmless_augmentations(self) -> tuple[Augmentation, ...]:
        """A change that a network survives without having seen it leaves the task what it was."""
        if "validation" not in self.crops:
            return ()
        untried = {"wear", *self.progress.augment, *["tones"] * self.feed.is_binary}
        kinds = [kind for kind in get_args(Augmentation) if kind not in untried]
        plain, *losses = (self._watch("validation", 2 * _WATCHED_BATCHES, [kind])[0] for kind in ["", *kinds])
        log.debug("Held-out loss: %g plain, %s", plain, dict(zip(kinds, losses, strict=True)))
        return tuple(kind for kind, loss in zip(kinds, losses, strict=True) if loss <= _TOLERATED * plain)

    def _report(self, session: Session) -> None:
        measures, previews, target = self.progress.measures[-1], {}, self.task.target
        if session.on_epoch:
            previews["training"] = self._watch("training", 0)[1]
        if "validation" in self.crops:
            measures["validation loss"], seen = self._watch("validation", _WATCHED_BATCHES)
            gaps = (seen.results - seen.ideals)[seen.labelled]
            faults = target.peak * np.abs(gaps) if isinstance(target, Shades) else gaps != 0
            measures["validation error"] = float(faults.sum() / max(len(faults), 1))
            previews["validation"] = Preview(*(part[:_PREVIEWS] for part in seen))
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
