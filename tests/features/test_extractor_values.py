"""Each extractor against its definition, computed one window at a time."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pages import binary_set, grey_set, strokes, white
from scipy import ndimage
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

import wopt

SHAPE = 9, 13
WINDOW = wopt.random_win("5x4", 11, rndstate=1)  # an even side, and holes
POINTS = np.argwhere(WINDOW) - (2, 2)
MARGIN = 5

random = np.random.default_rng(0)
IMAGES = {
    "binary": white(strokes(0, SHAPE)),
    "8-bit": random.integers(256, size=SHAPE, dtype=np.uint8),
    "ties": random.integers(3, size=SHAPE, dtype=np.uint8),
    "16-bit": random.integers(2**16, size=SHAPE, dtype=np.uint16),
    "float": random.normal(size=SHAPE).astype(np.float32),
    "colour": random.integers(256, size=(*SHAPE, 3), dtype=np.uint8),
}


def features(extractor, image):
    ideal = np.zeros(image.shape[:2], np.uint8)
    ideal[::2] = 255
    return extractor.extract_dataset([(image, ideal)])[0]


def aperture(at):
    return [min(max(0.5 * (at(*point) - at(0, 0)), -20), 20) for point in POINTS]


def lbp(at):
    around = [(-2 * round(math.sin(t)), 2 * round(math.cos(t))) for t in np.arange(8) * math.pi / 4]
    return [
        sum((at(*point + step) >= at(*point)) << bit for bit, step in enumerate(around)) for point in POINTS
    ]


def sobel(at):
    patches = [np.array([[at(r + i, c + j) for j in (-1, 0, 1)] for i in (-1, 0, 1)]) for r, c in POINTS]
    return [math.hypot(ndimage.sobel(patch, 0)[1, 1], ndimage.sobel(patch, 1)[1, 1]) for patch in patches]


def hog(at):
    histogram = np.zeros(8)
    for r, c in POINTS:
        down, right = at(r + 1, c) - at(r - 1, c), at(r, c + 1) - at(r, c - 1)
        histogram[int(round(math.degrees(math.atan2(down, right)), 9) % 180 // 22.5)] += math.hypot(
            down, right
        )
    return histogram


def unit_hog(at):
    return hog(at) / (np.linalg.norm(hog(at)) or 1)


def moments(at):
    powers = [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)]
    return [sum(r**p * c**q * at(r, c) for r, c in POINTS) for p, q in powers]


def spectrum(at):
    patch = np.zeros(WINDOW.shape)
    for point in POINTS:
        patch[*point] = at(*point)  # negative indices wrap, which puts the origin first
    transform = np.fft.fft2(patch)
    paired = [(0, 1), *((down, across) for down in (1, 2) for across in (-1, 0, 1, 2))]
    return np.array([transform[wave] for wave in [*paired, (0, 0), (0, 2)]])


def fourier(at):
    return [*spectrum(at).real, *spectrum(at).imag[:-2]]


@pytest.mark.parametrize("kind", IMAGES)
@pytest.mark.parametrize(
    ("make", "naive"),
    [
        (lambda: wopt.Aperture(WINDOW, 20, mul=0.5), aperture),
        (lambda: wopt.LBPExtractor(WINDOW, radius=2), lbp),
        (lambda: wopt.SobelExtractor(WINDOW), sobel),
        (lambda: wopt.HOGExtractor(WINDOW, 8), hog),
        (lambda: wopt.HOGExtractor(WINDOW, 8, normalize=True), unit_hog),
        (lambda: wopt.MomentsExtractor(WINDOW, order=2), moments),
        (lambda: wopt.FourierExtractor(WINDOW), fourier),
        (lambda: wopt.FourierExtractor(WINDOW, magnitudes=True), lambda at: abs(spectrum(at))),
    ],
    ids=["aperture", "lbp", "sobel", "hog", "unit-hog", "moments", "fourier", "magnitudes"],
)
def test_features_match_the_definition(make, naive, kind):
    image, extractor = IMAGES[kind], make()
    found = features(extractor, image)
    channels = np.moveaxis(np.atleast_3d(image), 2, 0).astype(float)
    padded = [np.pad(channel, MARGIN, "constant" if kind == "binary" else "reflect") for channel in channels]
    rows = range(0, len(found), 4)
    expected = np.array(
        [
            np.concatenate(
                [naive(lambda i, j, p=p, r=r, c=c: p[MARGIN + r + i, MARGIN + c + j]) for p in padded]
            )
            for r, c in (divmod(row, SHAPE[1]) for row in rows)
        ]
    )
    assert np.ptp(expected) > 0
    assert_allclose(found[rows], expected, atol=1e-6 * np.abs(expected).max())
    assert len(set(extractor.feature_names())) == len(extractor) == found.shape[1]


@pytest.mark.parametrize("image", [IMAGES["colour"], IMAGES["colour"] / np.float32(255)])
def test_one_channel_of_a_colour_image(image):
    def centres(channel):
        return features(wopt.MomentsExtractor(1, 0, channel=channel), image).reshape(SHAPE)

    assert_array_equal(centres("green"), image[..., 1])
    assert_allclose(centres("grey"), image @ [0.299, 0.587, 0.114], atol=image.max() / 400)


def test_aperture_scales_deep_images_to_8_bits():
    image = IMAGES["8-bit"].copy()
    image[0, :2] = 0, 255
    for deep in (image * np.uint16(16), image / np.float32(255)):
        assert_allclose(features(wopt.Aperture(3), deep), features(wopt.Aperture(3), image), atol=1e-4)


@pytest.mark.parametrize(
    ("examples", "kernel"),
    [(binary_set(1), polynomial_kernel), (grey_set(1), rbf_kernel)],
    ids=["poly", "rbf"],
)
def test_nystrom_features_have_the_inner_products_of_the_approximation(examples, kernel):
    extractor = wopt.NystromFeatures(wopt.RAWFeatureExtractor(5), n_components=30)
    mapped = extractor.extract_dataset(examples)[0][::20]
    raw = wopt.RAWFeatureExtractor(5).extract_dataset(examples)[0]
    standardised, landmarks = ((raw - raw.mean(0)) / raw.std(0)), extractor.landmarks.astype(float)
    assert len(np.unique(landmarks, axis=0)) == 30
    assert all(np.abs(standardised - landmark).max(axis=1).min() < 1e-5 for landmark in landmarks)
    across = kernel(standardised[::20], landmarks)
    expected = across @ np.linalg.solve(kernel(landmarks), across.T)
    assert_allclose(mapped @ mapped.T, expected, atol=1e-4 * expected.max())


def test_nystrom_is_exact_when_every_pattern_is_a_landmark():
    """A linear kernel on three points has rank 4, so the other directions must be dropped."""
    extractor, examples = wopt.NystromFeatures(kernel="poly", degree=1, window="1x3"), binary_set(1)
    mapped = extractor.extract_dataset(examples)[0][::20]
    raw = wopt.RAWFeatureExtractor("1x3").extract_dataset(examples)[0]
    assert len(extractor) == 8
    expected = polynomial_kernel(((raw - raw.mean(0)) / raw.std(0))[::20], degree=1)
    assert_allclose(mapped @ mapped.T, expected, atol=1e-4)


def test_nystrom_takes_landmarks_from_the_set_it_is_given():
    first, second = grey_set(2)
    given, alone = (
        wopt.NystromFeatures(wopt.Aperture(3), [first], 5),
        wopt.NystromFeatures(wopt.Aperture(3), None, 5),
    )
    given.extract_dataset([second])
    alone.extract_dataset([first])
    assert_array_equal(given.landmarks, alone.landmarks)


@pytest.mark.parametrize("kind", ["binary", "16-bit", "colour"])
@pytest.mark.parametrize("second", [wopt.RAWFeatureExtractor, wopt.SobelExtractor, wopt.MutualInformation])
def test_concatenation_puts_features_side_by_side(kind, second):
    image, parts = IMAGES[kind], [wopt.RAWFeatureExtractor(9), second(WINDOW)]
    both = wopt.Concatenation(wopt.RAWFeatureExtractor(9), second, window=WINDOW)
    assert_array_equal(features(both, image), np.hstack([features(part, image) for part in parts]))
    assert both.feature_names() == parts[0].feature_names() + parts[1].feature_names()
