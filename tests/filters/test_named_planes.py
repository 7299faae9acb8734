import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

from wopt import filters
from wopt.base.errors import WoptError
from wopt.filters import Planes, filter_image
from wopt.filters.catalogue import FILTERS
from wopt.filters.graph import Bounds, Patch, in_order
from wopt.filters.names import parse

EVERY_FILTER = [
    *(name for name in FILTERS if name not in ("mix", "ratio", "linear", "edge_mean")),
    "edge_mean(red, gradient_magnitude, sigma=1.5, factor=4)",
    "normalised(mix(red=0.5, green=-1))",
    "normalised(by=strokes)",
    "ratio(red, gaussian(shrink(blue, factor=4)))",
    "linear(kernel=[[1, -2], [0.3, 4], [1, 1]])",
    "grey - closing(shrink(mean(shrink, size=2), factor=4), size=2) + -0.5 * shrink(factor=2)",
    "opening(size=4, element=random_lattice(seed=3))",
]


def floats(name, image):
    return filter_image(name, image, floats=True)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("side", [29, 72])
def test_tiles_give_the_bits_of_the_page(rng, dtype, side):
    page = (rng.random((41, 150, 3)) * (255 if dtype == np.uint8 else 4095)).astype(dtype)
    planes = Planes(EVERY_FILTER)
    statistics, reach = planes.measure(page), planes.reach
    padded = Patch(np.pad(page, [(reach, reach), (reach, reach), (0, 0)], "reflect"), -reach, -reach)
    whole = planes.apply(page, floats=True)
    for top in range(0, 41, side):
        for left in range(0, 150, side):
            box = Bounds(top, left, min(top + side, 41), min(left + side, 150))
            tile = Patch(padded.crop(box.grown(reach)).copy(), top - reach, left - reach)
            for index, values in planes.values(tile, [box] * len(planes), statistics):
                assert np.array_equal(values, whole[index, top : box.bottom, left : box.right]), index


@pytest.mark.parametrize("name", EVERY_FILTER)
def test_the_reach_is_enough_at_every_phase_and_no_more(name):
    planes = Planes([name])
    statistics = planes.without_contrast((0, 1))

    def encode(margin):
        for phase in range(8):
            pixels = Patch(np.zeros((2 * margin + 1,) * 2, np.float32), phase - margin, phase - margin)
            planes.encode(pixels, Bounds(phase, phase, phase + 1, phase + 1), statistics)

    encode(planes.reach)
    if planes.reach:
        with pytest.raises(ValueError, match="less than the reach"):
            encode(planes.reach - 1)


def test_names_equal_the_functions(rng):
    image = rng.random((40, 90), np.float32)
    quadratic = filters.initialize("quadratic", 4, c=0.1)
    padded = np.pad(image, 1, "reflect")
    deviation = np.sqrt(filters.gaussian(image**2, 2) - filters.gaussian(image, 2) ** 2)
    for name, expected in {
        "gaussian(sigma=2, dx=1)": 2 * filters.gaussian(image, 2, dx=1),
        "gradient_magnitude(sigma=2)": 2 * filters.gradient_magnitude(image, 2),
        "laplacian(sigma=2)": 4 * filters.laplacian(image, 2),
        "hessian_max(sigma=2)": 4 * filters.hessian_eigenvalues(image, 2)[0],
        "hessian_min": filters.hessian_eigenvalues(image, 1)[1],
        "deviation": deviation,
        "edge_mean(grey, 2 * grey)": filters.gaussian(image**5, 1) / filters.gaussian(image**4, 1),
        "edge_mean(grey, grey - grey)": filters.gaussian(image, 1),
        "dark_line(length=7)": filters.line_detector(image, 7),
        "bright_line(directions=4)": filters.line_detector(image, directions=4, dark=False),
        "normalised": filters.normalise_contrast(image),
        "sobel(degrees=90)": filters.linear_filter(padded, "sobel_vertical"),
        "mean": filters.linear_filter(padded, "mean"),
        "linear(kernel=[[1, 2], [3, 4]])": filters.linear_filter(padded, [[1, 2], [3, 4]])[:-1, :-1],
        "ratio(grey, -grey, floor=2)": image / (image + 2),
        "black_top_hat(size=4, element=quadratic(c=0.1))": filters.black_top_hat(image, quadratic),
        "white_top_hat(size=5, element=disk)": filters.white_top_hat(image, filters.disk(5)),
        "morphological_gradient": filters.morphological_gradient(image, 3),
    }.items():
        inner = np.s_[4:-4, 4:-4] if "top_hat" in name else np.s_[:]  # those functions do not reflect
        assert_allclose(floats(name, image)[inner], expected[inner], atol=2e-5, err_msg=name)


def test_ridges_equal_naive(image):
    yy, xy, xx = filters.hessian(image, 1)
    across = {(0, 1): yy, (1, 1): (xx + yy) / 2 - xy, (1, 0): xx, (1, -1): (xx + yy) / 2 + xy}
    means = [
        sum(sliding_window_view(curvature, (3, 3))[..., 1 + t * dy, 1 + t * dx] for t in (-1, 0, 1)) / 3
        for (dy, dx), curvature in across.items()
    ]
    assert_allclose(
        floats("ridge_max(length=3, directions=4)", image)[1:-1, 1:-1], np.max(means, 0), atol=1e-6
    )
    assert_allclose(
        floats("ridge_min(length=3, directions=4)", image)[1:-1, 1:-1], np.min(means, 0), atol=1e-6
    )


def test_shrinking_takes_block_means_and_enlarges_linearly(rng):
    image = rng.random((32, 48), np.float32)
    expected = image.reshape(8, 4, 12, 4).mean((1, 3))
    for _ in range(2):
        centres = 4 * np.arange(len(expected)) + 1.5
        expected = np.array([np.interp(np.arange(4 * len(centres)), centres, line) for line in expected.T])
    assert_allclose(floats("shrink(factor=4)", image)[2:-2, 2:-2], expected[2:-2, 2:-2], atol=1e-6)


def test_every_depth_gives_the_same_brightness():
    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
    for page in [ramp, ramp * np.uint16(257), np.round(ramp / 255 * 4095).astype(np.uint16), ramp / 255]:
        assert_array_equal(filter_image("grey", page), ramp)
    assert_array_equal(filter_image("green", np.dstack([0 * ramp, ramp, ~ramp])), ramp)
    assert_array_equal(filter_image("red", ramp > 9), 255 * (ramp > 9))


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (3, 2)])
def test_tiny_flat_pages(shape):
    codes = Planes(["closing(shrink(factor=8))", "hessian_max(normalised(by=strokes))"]).apply(
        np.full(shape, 7, np.uint8)
    )
    assert_array_equal(codes, [np.full(shape, 7), np.full(shape, 128)])


@pytest.mark.parametrize(("by", "depth"), [("details", 1), ("strokes", 1 / 1.4)])
def test_normalising_ignores_gain_offset_and_a_dark_surround(rng, by, depth):
    page = rng.normal(0.6, 0.005, (240, 240)).astype(np.float32)
    page[:, ::23] -= 0.2
    normal = filters.normalise_contrast(page, by)
    assert_allclose([np.median(normal), np.median(normal[:, ::23])], [0, -depth], atol=0.07)
    assert_allclose(filters.normalise_contrast(page * 300 + 40, by), normal, atol=1e-3)
    inside = np.hypot(*np.mgrid[-120:120, -120:120]) < 115
    assert_allclose(filters.normalise_contrast(page * inside, by)[inside], normal[inside], atol=0.1)


def test_a_bright_label_and_a_dark_border_are_not_taken_for_strokes(rng):
    page = rng.normal(0.3, 0.002, (720, 720)).astype(np.float32)
    page[:, ::23] -= 0.05
    plain = filters.normalise_contrast(page, "strokes")
    page[40:104, 40:104] += 0.6
    page[8:20] = 0
    assert_allclose(filters.normalise_contrast(page, "strokes")[104:], plain[104:], atol=0.05)


def test_the_grain_of_a_blank_page_is_not_taken_for_strokes(rng):
    assert filters.normalise_contrast(rng.normal(0.6, 0.02, (200, 200)), "strokes").std() < 0.25


def test_planes_share_their_steps():
    larger, smaller = parse("hessian_max(green, sigma=2)"), parse("hessian_min( green(), sigma=2.0)")
    assert len(in_order([larger, smaller])) == len(in_order([larger])) + 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("", "expected a form"),
        ("gaussian(sigma=2", "expected a form"),
        ("open('file')", "expected a form"),
        ("grey.real", "expected a filter"),
        ("gausian", "Did you mean 'gaussian'"),
        ("gaussian(2)", "settings named"),
        ("gaussian(sigma=1, sigma=2)", "once each"),
        ("gaussian(size=2)", r"expected gaussian\(PLANE, sigma=1, dy=0, dx=0\)"),
        ("gaussian(plane=2)", r"expected gaussian\(PLANE"),
        ("gaussian(sigma=1e9)", "from 0.1 to 64"),
        ("gaussian(sigma=grey)", "a number"),
        ("mean(size=2.5)", "whole number"),
        ("ridge_max(length=4)", "odd length"),
        ("grey * 2", "what precedes"),
        ("shrink(factor=3)", "power of 2"),
        ("gaussian(shrink(factor=32), sigma=9)", "the limit is 512"),
        ("normalised(gaussian)", "Normalise first"),
        ("normalised(by=stroke)", "Did you mean 'strokes'"),
        ("linear(kernel=[1, 2])", "expected a kernel"),
        ("linear(kernel=[[]])", "2-D array"),
        ("dilation(size=99, element=disk)", "only a square"),
        ("dilation(element=disc)", "Unknown"),
        ("dilation(element=quadratic(t=0))", "t to be"),
        pytest.param("mean(" * 40 + ")" * 40, "at most 32", id="deep"),
        pytest.param("-" * 2000 + "grey", "Plane", id="signs"),
        pytest.param("grey+" * 999, "4,000 characters", id="long"),
        (3, "plane's name"),
    ],
)
def test_wrong_names(name, message):
    with pytest.raises(WoptError, match=message):
        Planes([name])
