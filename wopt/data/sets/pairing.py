"""Pairing inputs with their ideals and masks by name. docs/imagesets.md states the rules."""

import logging
import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import product, takewhile
from pathlib import Path
from typing import NamedTuple

from wopt.base.errors import WoptError
from wopt.base.files import PathLike
from wopt.data.sets.imageset import Imageset
from wopt.data.sets.listing import Listing, Tokens, tokens

log = logging.getLogger(__name__)

Keys = Sequence[Hashable]

# Only for ordering suggestions; pairing never relies on it.
_LABEL_WORDS = re.compile(r"gt|truth|label|mask|target|manual|ide|annot|seg|obs|rater|expert", re.IGNORECASE)


class _Match(NamedTuple):
    pairs: dict[str, str]
    rivals: list[str]  # files that go by one name, so that a pair would be a guess


def pair_files(
    inputs: PathLike, ideals: PathLike, masks: PathLike | None = None, *, skip_unpaired: bool = False
) -> Imageset:
    """Make an Imageset from folders or globs. `masks` may also be "input"."""
    roles = {"input": inputs, "ideal": ideals}
    if masks is not None and masks != "input":
        roles["mask"] = masks
    listed = {role: Listing.of(source) for role, source in roles.items()}
    listings = {role: listing.without(*listed.values()) for role, listing in listed.items()}
    images = listings.pop("input")
    partners = [_partners(images, others, role, skip_unpaired) for role, others in listings.items()]
    if masks == "input":
        partners.append({path: path for path in images.paths})
    paired = [path for path in images.paths if all(path in pairs for pairs in partners)]
    if not paired:
        raise WoptError(f"{images.source}: expected inputs that have both an ideal and a mask, found none.")
    return Imageset([path, *(pairs[path] for pairs in partners)] for path in paired)


def _partners(images: Listing, others: Listing, role: str, skip_unpaired: bool) -> dict[str, str]:
    if role == "ideal" and (both := sorted(set(images.paths) & set(others.paths))):
        raise WoptError(
            f"{others.source}: expected ideals apart from the inputs, but both name {_some(both)}."
            + _advice(_suggestions(images, others, complete=False), role)
        )
    pairs, rivals = _match(images, others)
    if rivals:
        raise WoptError(
            f"{others.source}: expected one {role} for each input, but cannot tell apart {_some(rivals)}."
            + _advice(_suggestions(images, others, complete=False), role)
        )
    lonely = {
        f"no {role} for": [path for path in images.paths if path not in pairs],
        f"no input for the {role}": sorted(set(others.paths) - set(pairs.values())),
    }
    found = ", and ".join(f"{lack} {_some(paths)}" for lack, paths in lonely.items() if paths)
    if found and not (pairs and skip_unpaired):
        suggestions = _suggestions(images, others, complete=True)
        mend = "Add or rename those files, or leave them out with --skip-unpaired."
        raise WoptError(
            f"{others.source}: expected one {role} for each input of {images.source}, found {found}."
            + (f" {mend}" if pairs else " Check the folders and names.")
            + (_advice(suggestions, role) if suggestions else "")
        )
    if found:
        log.warning("Left out unpaired files: there is %s.", found)
    return pairs


def _match(images: Listing, others: Listing) -> _Match:
    """Use the strictest reading of the names among those that find a partner for the most inputs."""
    readings = [
        (_by_key(images, mine), _by_key(others, theirs)) for mine, theirs in _readings(images, others)
    ]
    mine, theirs = max(readings, key=lambda both: len(both[0].keys() & both[1].keys()))
    shared = [(paths, theirs[key]) for key, paths in mine.items() if key in theirs]
    rivals = next((paths for both in shared for paths in both if len(paths) > 1), [])
    return _Match({left[0]: right[0] for left, right in shared}, rivals)


def _by_key(listing: Listing, keys: Keys) -> dict[Hashable, list[str]]:
    groups: dict[Hashable, list[str]] = {}
    for key, path in zip(keys, listing.paths, strict=True):
        groups.setdefault(key, []).append(path)
    return groups


def _readings(first: Listing, second: Listing) -> Iterator[tuple[Keys, Keys]]:
    """What may identify an example in each side's names, from the strictest reading to the loosest."""
    yield first.names, second.names
    yield first.words, second.words
    mine, theirs = _without_ending(first.words), _without_ending(second.words)
    yield from ((first.words, theirs), (mine, second.words), (mine, theirs))
    mine, theirs = _without_shared_words(mine), _without_shared_words(theirs)
    yield mine, theirs

    starts = [_shared_start(names) if len(names) > 1 else () for names in (mine, theirs)]
    if all(starts):  # "patient1_07" goes with "patient2_07" only if a glob spells that out
        typed = [tokens(Path(listing.source).name.partition("*")[0]) for listing in (first, second)]
        is_role = any(set(start) <= set(words) for start, words in zip(starts, typed, strict=True))
    else:  # "07" goes with "obs1_07", but "02" not with "01_manual2"
        leads = ["".join(listing.words[0][:1]) for listing in (first, second)]
        is_role = leads[0] != leads[1] and not leads[0 if starts[0] else 1].isdigit()
    if is_role:
        yield [name[len(starts[0]) :] for name in mine], [name[len(starts[1]) :] for name in theirs]

    # "01_test" and "21_training" go with "01_manual1" and "21_manual1", but "3a" not with "3b".
    count = min(sum(map(str.isdigit, name)) for name in first.words + second.words)
    cut = [[_cut_after_numbers(name, count) for name in listing.words] for listing in (first, second)]
    tails = [{word for _, tail in names for word in tail} for names in cut]
    if count and not tails[0] & tails[1]:
        mine, theirs = (_without_shared_words([head for head, _ in names]) for names in cut)
        yield mine, theirs

    is_one_pair = len(first) == len(second) == 1
    if is_one_pair and (not count or all(Path(listing.source).is_file() for listing in (first, second))):
        yield [()], [()]


def _shared_start(names: list[Tokens]) -> Tokens:
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*names, strict=False))
    return tuple(column[0] for column in columns)


def _without_ending(names: list[Tokens]) -> list[Tokens]:
    """Drop the ending that all names share. In a lone name, that is what follows the first number."""
    if len(names) == 1:
        return [_cut_after_numbers(names[0], 1)[0]]
    length = len(_shared_start([name[::-1] for name in names]))
    return [name[: len(name) - length] for name in names]


def _without_shared_words(names: list[Tokens]) -> list[Tokens]:
    shared = {word for word in set(names[0]).intersection(*names) if not word.isdigit()}
    return [tuple(word for word in name if word not in shared) for name in names]


def _cut_after_numbers(name: Tokens, count: int) -> tuple[Tokens, Tokens]:
    ends = [0, *(at for at, word in enumerate(name, 1) if word.isdigit())][: count + 1]
    return name[: ends[-1]], name[ends[-1] :]


def _suggestions(images: Listing, others: Listing, *, complete: bool) -> list[tuple[str, str]]:
    """The likeliest narrower sources that pair all their files or, unless `complete`, most of them."""
    mixed = not set(images.paths).isdisjoint(others.paths)
    ranked: dict[tuple, dict[tuple, tuple[str, str]]] = {}
    for wide in product([*images.narrower(), images], [*others.narrower(), others]):
        if not (mixed or wide[0] is images or wide[1] is others):
            continue
        first, second = wide[0].without(wide[1]), wide[1].without(wide[0])
        needed = max(len(first), len(second)) * (1 if complete else 0.6)
        if min(len(first), len(second)) < needed or not set(first.paths).isdisjoint(second.paths):
            continue
        pairs, rivals = _match(first, second)
        if len(pairs) >= needed and not rivals:
            rank = (*_likeness(first, second), len(pairs)) if mixed else (len(pairs),)
            ranked.setdefault(rank, {}).setdefault((first.paths, second.paths), (first.source, second.source))
    return list(ranked[max(ranked)].values()) if ranked else []


def _likeness(first: Listing, second: Listing) -> tuple[int, bool, bool]:
    """How much two parts of one folder look like inputs and labels, rather than like two examples."""
    labels = [all(_LABEL_WORDS.search(name) for name in listing.names) for listing in (first, second)]
    words = [{word for word in listing.words[0] if not word.isdigit()} for listing in (first, second)]
    return labels[1] - labels[0], words[0] != words[1], not labels[1] and words[0] < words[1]


def _advice(suggestions: list[tuple[str, str]], role: str) -> str:
    if not suggestions:
        return f' Name the inputs and the {role}s with quoted globs, such as "data/*_{role}.png".'
    option = "--masks " if role == "mask" else ""
    lines = [f'\n  "{first}" {option}"{second}"' for first, second in suggestions[:6]]
    return f" Choose the inputs and the {role}s with quoted globs, such as:" + "".join(lines)


def _some(paths: list[str]) -> str:
    rest = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
    return ", ".join(Path(path).name for path in paths[:3]) + rest
