"""Each extractor beside its scikit-image, scikit-learn or NumPy equivalent, on one core.

Both sides fill a table for every pixel of the green channel of DRIVE's first image, with a 9x9 window.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage
from skimage import feature, filters
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics import mutual_info_score
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from timing import best_time, print_row

import wopt
from wopt.data.bitmap import Bitmap
from wopt.data.tiles import Page
from wopt.operators.tiling import map_tiles

SIDE = 9
ROWS, COLUMNS = np.indices((SIDE, SIDE), np.float32).reshape(2, -1) - SIDE // 2


def raw(image):
    return sliding_window_view(np.pad(image, SIDE // 2, "reflect"), (SIDE, SIDE)).reshape(-1, SIDE * SIDE)


def aperture(image):
    scaled = image * np.float32(0.5)
    return np.clip(raw(scaled) - scaled.reshape(-1, 1), -10, 10)


def lbp(image):
    return raw(feature.local_binary_pattern(image, 8, 1).astype(np.uint8))


def sobel(image):
    return raw(filters.sobel(image.astype(np.float32)))


def hog(image):
    """scikit-image's has no cell for each pixel. Box filters are fastest, though only for full windows."""
    down, right = np.gradient(image.astype(np.float32))
    bins, lengths = (np.arctan2(down, right) % np.pi * (9 / np.pi)).astype(np.uint8), np.hypot(down, right)
    return np.array([ndimage.uniform_filter(lengths * (bins == k), SIDE) for k in range(9)])


def moments(image):
    return raw(image) @ np.array([ROWS**p * COLUMNS**q for p in range(5) for q in range(5 - p)]).T


def fourier(image):
    return fft.rfft2(raw(image).reshape(-1, SIDE, SIDE).astype(np.float32))


def concatenation(image):
    return np.hstack([raw(image), hog(image).reshape(9, -1).T, moments(image)])


def relief(rows, labels, probes=4000):
    scores = 0
    for label in np.unique(labels):
        some = rows[:probes][labels[:probes] == label]
        for sign, pool, itself in ((-1, rows[labels == label], 1), (1, rows[labels != label], 0)):
            nearest = NearestNeighbors().fit(pool).kneighbors(some, 3 + itself, return_distance=False)
            scores += sign * np.abs(pool[nearest[:, itself:]] - some[:, None]).mean(axis=1).sum(axis=0)
    return scores / probes


def mutual_information(rows, labels):
    return [mutual_info_score(labels, point // 16) for point in rows.T]


def extract(extractor, image):
    def fill(tile):
        for batch in tile.batches(extractor.batch_rows):
            extractor.extract(batch).filled()

    page = Page(image, Bitmap.full(image.shape))
    map_tiles(fill, page, extractor.reach, page.inside)


def compare(name, ours, theirs):
    our_seconds, their_seconds = best_time(ours, 3), best_time(theirs, 3)
    print_row(name, 1000 * our_seconds, 1000 * their_seconds, f"{their_seconds / our_seconds:.1f}x")


def main(data):
    example = wopt.Imageset.read(data / "drive" / "training.set")[0]
    image = np.ascontiguousarray(wopt.read_image(example.input)[..., 1])
    ideal = wopt.read_image(example.ideal)
    dataset = wopt.Dataset([(image, ideal)])
    chosen = np.random.default_rng(0).permutation(image.size)[:20_000]
    rows, labels = raw(image)[chosen], (ideal.ravel()[chosen] > 0).view(np.uint8)
    nystrom = make_pipeline(StandardScaler(), Nystroem(n_components=200, random_state=0))
    nystrom.fit(rows.astype(np.float32))
    extractors = {
        "raw": (wopt.RAWFeatureExtractor(SIDE), raw),
        "aperture": (wopt.Aperture(SIDE, 10, 0.5), aperture),
        "lbp": (wopt.LBPExtractor(SIDE), lbp),
        "sobel": (wopt.SobelExtractor(SIDE), sobel),
        "hog": (wopt.HOGExtractor(SIDE), hog),
        "moments": (wopt.MomentsExtractor(SIDE), moments),
        "fourier": (wopt.FourierExtractor(SIDE, cycles=SIDE), fourier),
        "concatenation": (wopt.Concatenation(window=SIDE), concatenation),
        "nystrom": (
            wopt.NystromFeatures(window=SIDE),
            lambda image: nystrom.transform(raw(image).astype(np.float32)),
        ),
    }
    print_row("", "wopt, ms", "equivalent, ms", "speed-up")
    for name, (ours, theirs) in extractors.items():
        ours.bind(dataset.task)
        ours.fit(ours.sample(dataset, dataset.task))
        compare(name, lambda ours=ours: extract(ours, image), lambda theirs=theirs: theirs(image))
    print(f"Rating the window's points on {len(rows):,} pixels")
    features = np.ascontiguousarray(rows.T)
    compare(
        "relief", lambda: wopt.Relief().rate(features, labels), lambda: relief(rows / np.float32(255), labels)
    )
    compare(
        "information",
        lambda: wopt.MutualInformation().rate(features, labels),
        lambda: mutual_information(rows, labels),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds drive/training.set")
    with wopt.use_jobs(1), threadpool_limits(1):
        main(parser.parse_args().data)
