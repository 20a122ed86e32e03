"""Split a corpus by dealing each category's subcategories into a source half and a target half."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from textda.data.corpora.corpus import Hierarchy
from textda.data.corpora.definition import check_names
from textda.data.corpora.examples import Examples, Split
from textda.errors import TextdaError

Tags = dict[str, list[str]]  # category -> one row's subcategories in it
DEALS_TRIED = 32
SIDES = ("source", "target")


def split_hierarchy(
    task: str,
    examples: Examples,
    tags: list[Tags],
    stories: Sequence[Any],
    rules: Hierarchy,
    categories: list[str],
    seed: int,
) -> Split:
    """Return a source and a target, labelled by category, that share no subcategory and no story.

    `stories` has a value per row that is equal for repeats, and empty for a row without content.
    """
    known = sorted({category for row in tags for category in row})
    check_names("category", categories + rules.background + rules.sample_down, known)
    check_names(
        "subcategory", rules.leave_out, sorted({name for row in tags for each in row.values() for name in each})
    )
    members, dropped = _members(tags, stories, rules, list(dict.fromkeys(categories)) or known)

    dealt: dict[str, dict[str, list[int]]] = {side: {} for side in SIDES}
    for category, rows in members.items():
        for_source = _deal(category, list(rows.values()), _generator(seed, category))
        dealt["source"][category] = [row for row, names in rows.items() if names <= for_source]
        dealt["target"][category] = [row for row, names in rows.items() if not names & for_source]
        dropped["subcategories on both sides"] += len(rows) - sum(len(dealt[side][category]) for side in SIDES)

    sides, counts, row_subcategories = {}, {}, {}
    for side, by_category in dealt.items():
        dropped["sampled down"] += _sample_down(by_category, rules.sample_down, _generator(seed, side))
        kept = sorted((row, category) for category, rows in by_category.items() for row in rows)
        labels = np.array([category for _, category in kept], dtype=object)
        sides[side] = replace(examples.take([row for row, _ in kept]), labels=labels)
        row_subcategories[side] = [sorted(members[category][row]) for row, category in kept]
        counts[side] = {
            category: dict(sorted(Counter(name for row in rows for name in members[category][row]).items()))
            for category, rows in by_category.items()
        }
    return Split(task, sides["source"], sides["target"], seed, dict(+dropped), counts, row_subcategories)


def _generator(seed: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def _members(
    tags: list[Tags], stories: Sequence[Any], rules: Hierarchy, categories: list[str]
) -> tuple[dict[str, dict[int, set[str]]], Counter[str]]:
    """Return the subcategories of each category's rows, and how many rows were dropped for each reason."""
    members: dict[str, dict[int, set[str]]] = {category: {} for category in categories}
    dropped: Counter[str] = Counter()
    seen = set()
    for row, (row_tags, story) in enumerate(zip(tags, stories, strict=True)):
        counted = [category for category in row_tags if category not in rules.background] or list(row_tags)
        own = [category for category in counted if category in members]
        if len(own) != 1:
            dropped["in several of the task's categories" if own else "in none of the task's categories"] += 1
        elif not (names := set(row_tags[own[0]])).isdisjoint(rules.leave_out):
            dropped["in a subcategory that is left out"] += 1
        elif not story:
            dropped["no text"] += 1
        elif story in seen:
            dropped["repeat of another story"] += 1
        else:
            seen.add(story)
            members[own[0]][row] = names
    return members, dropped


def _deal(category: str, rows: list[set[str]], generator: np.random.Generator) -> set[str]:
    """Choose the source's subcategories: of several random halvings, the one whose smaller side keeps most rows."""
    groups = Counter(frozenset(names) for names in rows)
    names = sorted({name for group in groups for name in group})

    def smaller_side(half: set[str]) -> int:
        inside = sum(count for group, count in groups.items() if group <= half)
        return min(inside, sum(count for group, count in groups.items() if not group & half))

    halves = []
    for _ in range(DEALS_TRIED):
        size = (len(names) + generator.integers(2)) // 2  # an odd one goes to either side
        halves.append({names[position] for position in generator.permutation(len(names))[:size]})
    best = max(halves, key=smaller_side)
    if not smaller_side(best):
        raise TextdaError(
            f"The category {category!r} cannot be split: it needs rows in two separate subcategories, and has "
            f"{', '.join(names[:10]) or 'none'}. Add a subcategory, or name the other categories under [tasks]."
        )
    return best


def _sample_down(by_category: dict[str, list[int]], large: list[str], generator: np.random.Generator) -> int:
    """Cut the `large` categories to the size of the largest other one, or else the smallest. Count the rows cut."""
    sizes = {category: len(rows) for category, rows in by_category.items()}
    limit = max((size for category, size in sizes.items() if category not in large), default=min(sizes.values()))
    for category in by_category:
        if category in large:
            by_category[category] = generator.permutation(by_category[category])[:limit].tolist()
    return sum(sizes.values()) - sum(map(len, by_category.values()))
