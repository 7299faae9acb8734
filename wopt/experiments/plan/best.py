"""The preset `best`: a U-Net made for the set's fingerprint, in a contest with the default plan's trees."""

import math
import time

from msgspec.structs import replace

from wopt.base.extras import require_package
from wopt.data.dataset import Dataset
from wopt.experiments.contest import ContestMethod, area_of
from wopt.experiments.methods import Training
from wopt.experiments.network import NetworkMethod
from wopt.experiments.plan.fingerprint import stroke_unit, strokes_of, task_on_ink
from wopt.experiments.plan.planner import MANY_PIXELS, AutoMethod
from wopt.nets.designs import UNetDesign
from wopt.nets.recipe import Recipe
from wopt.operators.base import Operator

UNTIMED_STEPS = 4000
_LEAST_SECONDS = 12  # with fewer, trees are better than a network can become
_HELD_SHARE, _HELD_AREA = 0.1, 8_000_000  # whichever is less
_PAPERS_DIFFER = 0.15  # on a few held-out manuscripts, either member may lead by so much through luck


def train_best(trees: AutoMethod, data: Training) -> Operator:
    require_package("torch", "Networks")
    if data.deadline - time.monotonic() < _LEAST_SECONDS:
        operator = trees.train(data)
        operator.record["plan"].insert(0, "Network: none, as it would have too little time.")
        return operator
    network, subject = network_for(data.first)
    if data.deadline == math.inf:
        network = replace(network, training=replace(network.training, steps=UNTIMED_STEPS))
    share = round(min(_HELD_SHARE, max(_HELD_AREA / area_of(data.first), 0.01)), 3)
    favour = _PAPERS_DIFFER * (network.contrast == "strokes")
    contest = ContestMethod(
        members=(trees, network), held_out=share, group=trees.group, favour_average=favour
    )
    operator = contest.train(data)
    operator.record["plan"] = [
        f"Network: a U-Net for {subject}.",
        f"Contest: the network, the default plan's trees and their combinations, on {share:.0%} held out.",
    ]
    return operator


def network_for(dataset: Dataset) -> tuple[NetworkMethod, str]:
    """And what it is made for."""
    task, recipe = dataset.task, Recipe(crop=64, batch=16, augment="auto", held_out=0)
    method = NetworkMethod(design=UNetDesign(), training=recipe)
    if task.input.kind == "binary":
        unit, on_ink = stroke_unit(dataset), task_on_ink(dataset)
        if dataset.labelled_pixels(on_ink or task) > MANY_PIXELS:
            deep = UNetDesign(maps=(32, 48, 64, 64), stem=4 if unit > 4 else 2)
            method = replace(method, design=deep, training=replace(recipe, crop=64 * deep.stem, batch=4))
        method = replace(method, ink_only=on_ink is not None)
        return method, f"strokes about {unit} px wide"
    if not task.target.values:
        return method, "shades of grey"
    strokes = strokes_of(dataset)
    if strokes.are_thin:
        contrast = "strokes" if strokes.contrast_by == "strokes" else "details"
        method = replace(method, contrast=contrast, channel="grey" if task.input.saw_grey else "all")
        if contrast == "details":
            fine = UNetDesign(stem=1, maps=(24, 32, 48, 64))
            method = replace(method, design=fine, training=replace(recipe, batch=8))
            return method, "thin lines, with each page's contrast normalised"
        on_paper = replace(recipe, crop=96, batch=10, augment=("wear", "auto"))
        method = replace(method, design=UNetDesign(maps=(24, 32, 48, 64)), training=on_paper)
        return method, "strokes on paper, with each page's contrast normalised"
    coarse = UNetDesign(stem=4, maps=(32, 64, 96))
    return replace(method, design=coarse, training=replace(recipe, crop=160, batch=8)), "regions"
