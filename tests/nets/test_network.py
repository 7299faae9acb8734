import json
import zipfile
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import pages
import pytest
import torch
from PIL import Image
from saved_models.add import example

import wopt
from wopt import Network, WoptError, filters
from wopt.filters.contrast import measure_contrast, sparse_grid
from wopt.nets.designs import AnyDesign, checked

SMALL = {"kind": "unet", "maps": [16, 16], "stem": 1}
QUICK = {"steps": 60, "epochs": 3, "batch": 4, "crop": 24, "held_out": 0}
NETWORKS = {
    "unet": ("binary", {"kind": "unet", "maps": [8, 8]}, None),
    "encoder-decoder": ("colour", {"kind": "encoder-decoder", "maps": [8, 8]}, None),
    "patch": ("grey", {"kind": "patch", "sizes": [3, 2], "maps": 4, "hidden": 4}, "strokes"),
    "morph": ("shades", {"kind": "morph", "layers": [{"kind": "gradient", "size": [2, 3]}]}, None),
}
each_saved = pytest.mark.parametrize("name", NETWORKS)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Each design's model file, on another kind of task, and a page for it."""
    folder = tmp_path_factory.mktemp("networks")
    with wopt.use_jobs(1):
        for name, (kind, design, contrast) in NETWORKS.items():
            network = Network(design, QUICK | {"steps": 21, "threshold": 0.3}, contrast=contrast)
            network.train([example(kind, seed) for seed in range(2)]).save(folder / f"{name}.wopt")
    return {name: (folder / f"{name}.wopt", example(kind, 9)[0]) for name, (kind, *_) in NETWORKS.items()}


def outputs(network, page, **options):
    return (network.probabilities if network.task.target.values else network.apply)(page, **options)


@pytest.mark.parametrize(
    "design",
    [
        *(
            {"kind": "unet", "maps": [4] * levels, "stem": stem}
            for levels, stem in [(1, 1), (3, 2), (2, 4), (2, 1)]
        ),
        {"kind": "encoder-decoder", "maps": [4, 4, 4]},
    ],
    ids=str,
)
def test_a_design_looks_no_farther_than_its_reach(design):
    design = checked(design, AnyDesign)
    module, side = design.module(1, 2).eval(), 16 * design.stride
    for weight in module.parameters():
        torch.nn.init.constant_(weight, 0.1)  # so that no ReLU hides a path
    image, seen = torch.ones(1, 1, side, side, requires_grad=True), []
    for row in range(side // 2, side // 2 + design.stride):
        (gradient,) = torch.autograd.grad(module(image)[0, 0, row, row], image)
        seen.append((gradient[0, 0].nonzero() - row).abs().max())
    assert design.reach - design.stride <= max(seen) <= design.reach


@each_saved
def test_tiles_and_threads_do_not_show(saved, name):
    path, picture = saved[name]
    network, page = wopt.load(path), np.concatenate([picture] * 2, axis=1)[:-3, :-7]
    with wopt.use_jobs(2):
        tiled = outputs(network, page, tile_size=24)
    np.testing.assert_allclose(tiled, outputs(network, page), atol=1e-5)
    assert outputs(network, page[:1, :2]).shape[:2] == (1, 2)


def test_one_pass_a_tile_and_none_outside_the_mask(saved):
    network, passes = wopt.load(saved["patch"][0]), []
    network._quick_module.register_forward_hook(lambda *_: passes.append(1))
    mask = np.zeros((600, 600), np.uint8)
    mask[:500, :500] = 255
    network.apply(pages.scan(pages.strokes(0, mask.shape)), mask)
    assert len(passes) == 1


def test_the_forms_of_a_patch_operator_agree_up_to_the_border(saved):
    path, picture = saved["patch"]
    network, page = wopt.load(path), picture
    for form in ("shift-and-stitch", "patch-by-patch"):
        settings = network.settings()
        other = Network.rebuild(settings | {"design": settings["design"] | {"form": form}}, network.state())
        other.bind(network.task)
        np.testing.assert_allclose(other.probabilities(page), network.probabilities(page), atol=1e-5)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_it_learns_from_the_ink(precision):
    examples = pages.binary_set(5, pages.black, masked=True)
    network = Network(SMALL, QUICK | {"precision": precision}).train(examples[:4])
    assert network.task.ink_only and network.eval(examples[4:]) < 0.03


def test_it_learns_from_single_patches():
    design, examples = {"kind": "patch", "sizes": [2], "maps": 4, "hidden": 8}, pages.grey_set(3)
    network = Network(design, QUICK | {"crop": 1, "batch": 16, "steps": 240, "rate": 0.03}).train(
        examples[:2]
    )
    assert network.eval(examples[2:]) < 0.03


def test_it_learns_shades_of_16_bits():
    clean = [pages.photograph(seed) for seed in range(4)]
    examples = [
        (pages.noisy(each, n, 12) * np.uint16(200), each * np.uint16(200)) for n, each in enumerate(clean)
    ]
    unchanged = np.abs(examples[3][0].astype(int) - examples[3][1]).mean()
    assert Network(SMALL, QUICK).train(examples[:3]).eval(examples[3:]) < 0.8 * unchanged


def test_masked_and_ignored_pixels_teach_nothing():
    def trained(flipped):
        examples = []
        for page, ideal in pages.grey_set(2):
            mask, ideal = np.full_like(ideal, 255), ideal.copy()
            mask[:8], ideal[:, :9] = 0, 128
            ideal[:8, 9:] ^= np.uint8(255 * flipped)
            examples.append((page, ideal, mask))
        return Network(SMALL, QUICK | {"steps": 6}).train(examples, ignore=128, positive=255)

    first, second = trained(False), trained(True)
    assert first.classes.tolist() == [0, 255]
    np.testing.assert_equal(first.weights, second.weights)


def test_the_seed_decides_and_pytorchs_own_is_left_alone():
    before = torch.get_rng_state()
    first, again, other = (
        Network(SMALL, QUICK | {"steps": 3}).train(pages.grey_set(1), seed=seed).weights for seed in (1, 1, 2)
    )
    np.testing.assert_equal(first, again)
    assert not np.array_equal(first["head.0.weight"], other["head.0.weight"])
    assert torch.equal(before, torch.get_rng_state())


def test_augmentations_that_change_the_task_are_left_out():
    recipe = QUICK | {"steps": 160, "epochs": 1, "augment": "auto", "held_out": 0.25}
    chosen = Network(SMALL, recipe).train(pages.binary_set(8)).record["network"]["augment"]
    assert "mirror" in chosen and "turns" not in chosen  # the task is to keep horizontal strokes


def test_an_unknown_opening_is_learned():
    random = np.random.default_rng(0)
    element = random.random((5, 5)) < 0.5
    element[2, 2] = True
    images = random.integers(0, 256, (6, 48, 48), np.uint8)
    examples = [(each, (255 * filters.opening(each, element)).round().astype(np.uint8)) for each in images]
    network = Network("morph", QUICK | {"steps": 400, "epochs": 20, "crop": 12, "rate": 0.05}).train(
        examples[:4]
    )
    for image, ideal in examples[4:]:
        assert np.abs(network.apply(image).astype(int) - ideal).max() <= 1


def test_an_opening_of_the_white_is_learned_where_the_ink_is_black():
    random = np.random.default_rng(0)
    element = random.random((5, 5)) < 0.5
    element[2, 2] = True
    blobs = [cv2.GaussianBlur(random.random((64, 64)), (0, 0), 1.5) for _ in range(8)]
    images = [(each > np.quantile(each, 0.35)) * np.uint8(255) for each in blobs]
    examples = [(each, (filters.opening(each, element) > 0.5) * np.uint8(255)) for each in images]
    network = Network("morph", QUICK | {"steps": 500, "epochs": 20, "crop": 16, "rate": 0.05})
    assert network.train(examples[:6]).eval(examples[6:]) == 0 and network.task.input.ink == "black"


def test_nilc_takes_a_network_beside_trees(tmp_path):
    def candidates(first, domain):
        return [wopt.WOperator("3x1").train(first), Network(SMALL, QUICK).train(first)]

    examples = pages.binary_set(6, masked=True)
    operator, _ = wopt.nilc(examples[:3], examples[3:5], candidates, "3x3", 0.01)
    assert any(isinstance(member, Network) for member in operator.extractor.members)
    operator.save(tmp_path / "m.wopt")
    assert wopt.load(tmp_path / "m.wopt").eval(examples[5:]) == operator.eval(examples[5:]) < 0.05


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"maps": [8, 2**30]}, "<= 512"),
        ({"maps": [512], "stem": 1}, "values a pixel"),
        ({"maps": [8] * 6, "stem": 4}, "reach at most"),
        ({"maps": [8, 9]}, "weights of the network"),
        ({"maps": [8]}, "layers of the network"),
    ],
)
def test_a_damaged_size_is_refused(change, message, saved, tmp_path):
    with zipfile.ZipFile(saved["unet"][0]) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries["manifest.json"])
    manifest["operator"]["settings"]["dict"]["design"]["dict"] |= change
    with zipfile.ZipFile(tmp_path / "m.wopt", "w") as archive:
        for name, content in (entries | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    with pytest.raises(WoptError, match=message):
        wopt.load(tmp_path / "m.wopt")


@each_saved
def test_onnxruntime_gives_the_same(saved, name, tmp_path):
    path, picture = saved[name]
    for _ in range(2):  # the second replaces the first
        pages.run(f"export {path} -o {tmp_path}/m.onnx")
    network, session = wopt.load(path), onnxruntime.InferenceSession(tmp_path / "m.onnx")
    for page in (picture, picture[:5, :19]):
        inputs = {"image": np.atleast_3d(page).transpose(2, 0, 1)[None].astype(np.float32)}
        if network.contrast:
            contrast = measure_contrast(sparse_grid(page).astype(np.float32), network.contrast)
            inputs |= {name: np.float32([[value]]) for name, value in contrast._asdict().items()}
        given = session.run(None, inputs)[0][0].transpose(1, 2, 0)
        if not network.task.target.values:
            np.testing.assert_allclose(given[..., 0].clip(0, 255), network.apply(page), atol=0.501)
            continue
        inside = page == 0 if network.task.ink_only else np.ones(page.shape[:2], bool)
        np.testing.assert_allclose(given[inside], network.probabilities(page)[inside], atol=1e-4)


def test_trees_are_not_onnx(tmp_path):
    assert (
        "only a network"
        in pages.run(
            f"export {Path(__file__).parents[1]}/saved_models/binary-tree.wopt -o {tmp_path}/m.onnx", 1
        ).output
    )


@each_saved
def test_inspect_draws_filters_and_maps(saved, name, tmp_path):
    path, picture = saved[name]
    from wopt.nets.views import feature_maps, filters

    network = wopt.load(path)
    maps = feature_maps(network, picture)
    assert list(maps) == ["input", *filters(network)] and all(each.std() > 0 for each in maps.values())
    if "morph" in path.stem or "patch" in path.stem:
        page = pages.save(tmp_path / "page.png", picture)
        assert (
            network.design.kind in pages.run(f"inspect {path} --plot {tmp_path}/p.png --image {page}").output
        )
        assert Image.open(tmp_path / "p.png").height > 400


def test_a_rare_class_that_is_hard_to_tell_gets_a_lower_threshold():
    examples = [(pages.noisy(np.where(ink, 100, 140), 0, 30), ink) for ink in map(pages.strokes, range(6))]
    auto, half = (
        Network(SMALL, QUICK | {"held_out": 0.3, "threshold": threshold}).train(examples)
        for threshold in ("auto", 0.5)
    )
    assert auto.threshold < 0.5
    chances, result = half.probabilities(examples[0][0])[..., 1], auto.apply(examples[0][0])
    assert np.mean((result > 0) != (chances > auto.threshold)) < 0.001
