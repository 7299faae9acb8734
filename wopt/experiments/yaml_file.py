"""YAML files, without the traps that would change a config silently."""

import re
from typing import Any

import yaml

from wopt.base.errors import WoptError
from wopt.base.files import MARK, PathLike, atomic_write, read_text

_MOST_NODES = 2_000_000  # with aliases expanded


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, value in node.value:
            if isinstance(key.value, str) and key.value in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value!r} is given twice", problem_mark=key.start_mark
                )
            if value.tag.endswith(":null") and not value.value:
                problem = f"{key.value!r} has no value (a colour such as '#ff0000' needs quotes)"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_yaml_int(self, node: Any) -> Any:
        """YAML 1.1 takes 012 for ten and 1:30 for ninety."""
        text = self.construct_scalar(node)
        return (
            text
            if ":" in text
            else int(text)
            if text.lstrip("+-").isdigit()
            else super().construct_yaml_int(node)
        )


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_yaml_int)
# YAML 1.1 takes 1e-3 for text.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[0-9.]+[eE][-+]?[0-9]+$"), "-+0123456789."
)


class _Dumper(yaml.SafeDumper):
    """A key on each line, but short lists on one."""

    def represent_mapping(self, tag: str, mapping: Any, flow_style: bool | None = None) -> Any:
        return super().represent_mapping(tag, mapping, flow_style=False)


def read_yaml(path: PathLike) -> Any:
    text = read_text(path)
    try:
        content = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = " Indent with spaces, not tabs." if "\\t" in str(error.problem) else ""
        raise WoptError(f"{path}{line}: this is not a valid config: {error.problem}.{advice}") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError) as error:
        raise WoptError(f"{path}: expected a YAML config in UTF-8: {str(error).splitlines()[0]}.") from None
    if not isinstance(content, dict):
        found = "an empty file" if content is None else "something else"
        raise WoptError(f"{path}: expected a YAML config, with keys such as 'operator:', found {found}.")
    _check_size(path, content)
    return content


def write_yaml(path: PathLike, content: Any) -> None:
    text = yaml.dump(
        _without_nones(content), None, _Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True
    )
    with atomic_write(path) as scratch:
        scratch.write_text(f"# A config {MARK}.\n{text}", encoding="utf-8")


def _check_size(path: PathLike, content: Any) -> None:
    """Aliases can make a short file stand for an endless one."""
    waiting, count = [(content, 0)], 0
    while waiting:
        node, depth = waiting.pop()
        count += 1
        if count > _MOST_NODES or depth > 32:
            raise WoptError(f"{path}: a config may hold at most {_MOST_NODES:,} values, nested 32 deep.")
        if isinstance(node, dict | list):
            waiting += [(item, depth + 1) for item in (node.values() if isinstance(node, dict) else node)]


def _without_nones(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _without_nones(item) for key, item in node.items() if item is not None and item != {}}
    return [_without_nones(item) for item in node] if isinstance(node, list | tuple) else node
