import numpy as np
import pytest
from naive import SIZES, pack


def bitmap_of(pixels):
    return np.packbits(pixels, axis=-1, bitorder="little")


def test_set_bits_and_read_bits(kernels, rng):
    for words in SIZES:
        for density in (0, 0.3, 1):
            pixels = rng.random(64 * words) < density
            found = kernels.set_bits(bitmap_of(pixels).view(np.uint64), pixels.sum())
            assert np.array_equal(found, np.flatnonzero(pixels))
            positions = rng.permutation(len(pixels))
            assert np.array_equal(kernels.read_bits(bitmap_of(pixels), positions), pixels[positions])


@pytest.mark.parametrize(("dtype", "levels"), [(np.uint8, 256), (np.uint16, 65536)])
def test_count_codes(kernels, rng, dtype, levels):
    for width in SIZES:
        for density in (0, 0.9, 1):
            runs = rng.integers(levels, size=(5, width), dtype=dtype)
            image = np.ascontiguousarray(runs.repeat(11, axis=1)[:, :width])
            mask = rng.random(image.shape) < density
            counts = kernels.count_codes(image, bitmap_of(mask), levels)
            assert np.array_equal(counts, np.bincount(image[mask], minlength=levels))


@pytest.mark.parametrize("density", [0.3, 0.9, 1], ids=["scattered", "short runs", "one run"])
def test_pack_patterns(kernels, rng, density):
    pixels = rng.random(4000) < 0.5
    bitmap = np.pad(bitmap_of(pixels), (0, 8))
    for points in [*SIZES, 57, 200]:
        offsets = np.flatnonzero(rng.random(1000) < density)[:points] - 100
        for rows in [*SIZES, 1025, 2900]:
            positions = np.sort(100 + rng.permutation(3000)[:rows])
            expected = pack(pixels[positions[:, None] + offsets])
            assert np.array_equal(kernels.pack_patterns(bitmap, positions, offsets), expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_gather_patterns(kernels, rng, dtype):
    image = rng.integers(60000, size=1200).astype(dtype)
    for points in (0, 1, 65):
        offsets = rng.integers(-100, 100, points)
        for rows in [*SIZES, 300]:
            for density in (0.5, 0.99, 1):
                positions = 100 + np.flatnonzero(rng.random(1000) < density)[:rows]
                values = kernels.gather_patterns(image, positions, offsets)
                assert values.dtype == dtype
                assert np.array_equal(values, image[offsets[:, None] + positions])
