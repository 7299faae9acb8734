"""Damaged and real Imageset and window files."""

import os
import random
from collections import Counter
from pathlib import Path

import pytest

from wopt.base.errors import WoptError
from wopt.data.sets.imageset import Imageset
from wopt.data.windows import read_window

PIECES = [
    b"",
    b"\n",
    b"\n\n",
    b"\r",
    b"\0",
    b"\xff",
    b"\xc2\x85",
    b"\xc2\xb2",
    b"9" * 5000,
    *b'0 -1 .d ~ / " #'.split(),
]


@pytest.mark.parametrize(
    ("read", "content"),
    [
        (Imageset.read, b"IMGSET ##\n.n 2\n.f 3\n.d\n./\n./\n./\n\na\nb\na\n\nc\nd\n\n"),
        (read_window, b"WINSPEC ##\n.h 2\n.w 3\n.d\n1 0 1\n0 1 1\n"),
    ],
    ids=["set", "window"],
)
def test_damage_raises_nothing_but_wopt_errors(tmp_path, read, content):
    rng, path, outcomes = random.Random(0), tmp_path / "file", Counter()
    for _ in range(600):
        damaged = bytearray(content)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content))
            damaged[at : at + rng.choice([0, 0, 1, 2, 9, 99])] = rng.choice(PIECES)
        path.write_bytes(damaged)
        try:
            outcomes["read"] += len(read(path)) > 0
        except WoptError as error:
            outcomes["refused"] += 1
            assert str(error).startswith(str(path))
            assert len(str(error)) < len(str(path)) + 300
    assert min(outcomes["read"], outcomes["refused"]) > 20


@pytest.mark.skipif("WOPT_DATA" not in os.environ, reason="needs WOPT_DATA")
def test_real_files():
    data = Path(os.environ["WOPT_DATA"])
    assert read_window(data / "formats/text/win11x9").shape == (11, 9)
    assert all(Imageset.read(data / "formats/text" / name) for name in ("test2.set", "train_images.set"))
    files = [name for path in data.glob("*/*.set") for example in Imageset.read(path) for name in example]
    assert files
    assert all(Path(name).is_file() for name in files if name)
