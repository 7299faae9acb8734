"""BibTeX for the methods that a component uses."""

from collections.abc import Iterator

from wopt.base.component import Component
from wopt.base.references import REFERENCES
from wopt.base.structure import kind_name, parts_of


def bibtex(component: Component) -> str:
    return "\n\n".join(dict.fromkeys(filter(None, _entries(component))))


def _entries(component: Component) -> Iterator[str]:
    yield component.bibtex_citation.strip() or REFERENCES.get(kind_name(component), "")
    for part in parts_of(component):
        yield from _entries(part)
