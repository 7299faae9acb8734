import contextlib
import copy
from pathlib import Path

import numpy as np
import pytest
import yaml
from damage import ODD_VALUES, change_a_value, pick

from wopt import WoptError
from wopt.experiments.config import Config

CONFIGS = sorted(Path(__file__).parents[2].glob("configs/*.yaml"))
TEXT = """\
data:
  training: my sets/tráining.set
reading:
  ignore: 128
  classes: [0, '#ff0000']
operator:
  method: nilc
  domain: 5x5
  points: 12
  lambda: 0.001
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return Config.read(tmp_path / "c.yaml")

    return read


def test_values_and_paths(read, tmp_path):
    config = read(TEXT)
    assert Path(config.data.training) == tmp_path.resolve() / "my sets" / "tráining.set"
    assert (config.reading.ignore, config.reading.classes, config.operator.lamb) == (
        128,
        (0, "#ff0000"),
        0.001,
    )


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "  \n\n"),
        TEXT.rstrip(),
        TEXT.replace("/", "\\"),
        TEXT.replace("0.001", "1e-3  # small"),
        TEXT.replace("points: 12", "points: 012"),
    ],
    ids=["mark", "crlf", "spaces", "no final newline", "backslashes", "exponent", "leading zero"],
)
def test_a_config_as_people_type_it(read, text):
    assert read(text) == read(TEXT)


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_a_written_config_reads_back(path, tmp_path):
    Config.read(path).write(tmp_path / "c.yaml")
    assert Config.read(tmp_path / "c.yaml").operator == Config.read(path).operator


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("points", "pionts", "at operator: .*Did you mean 'points'"),
        ("nilc", "nlic", "Did you mean 'nilc'"),
        (" 12\n", " many\n", "at operator.points: Expected a whole number, found text"),
        (" 12\n", " 26\n", "25"),
        (" 12\n", " 1:30\n", "Expected a whole number"),
        ("points: 12", "points: 12\n  points: 9", "line 10.*twice"),
        ("128", "#ff0000", "line 4.*needs quotes"),
        ("  domain", "\tdomain", "line 8.*tabs"),
        ("5x5", "!!python/object/apply:os.getcwd []", "line 8"),
        ("5x5", "&a [*a]", "nested"),
        ("5x5", "none.win", "none.win"),
        (TEXT, "", "an empty file"),
    ],
)
def test_a_mistake_is_named(read, old, new, message):
    with pytest.raises(WoptError, match=rf"c\.yaml.*{message}"):
        read(TEXT.replace(old, new))


def test_damaged_configs_are_read_or_refused(read, rounds=300):
    random, texts = np.random.default_rng(0), [TEXT, *(path.read_text("utf-8") for path in CONFIGS)]
    odd_values = [*ODD_VALUES, "~nobody/x", "\0", {1: 2}, {"kind": "tree"}, {"kind": 1}, "nilc", "two-level"]
    trees, refused = list(map(yaml.safe_load, texts)), 2 * rounds
    for _ in range(rounds):
        change_a_value(tree := copy.deepcopy(pick(random, trees)), random, odd_values)
        text = pick(random, texts).encode()
        at = random.integers(len(text))
        noise = pick(random, [random.bytes(1), *b"[ { : - & * ! ? ' << 1e !!int !!set 2020-13-01".split()])
        for content in (yaml.safe_dump(tree), text[:at] + noise + text[at + random.integers(4) :]):
            with contextlib.suppress(WoptError):
                read(content)
                refused -= 1
    assert rounds / 2 < refused < 2 * rounds
