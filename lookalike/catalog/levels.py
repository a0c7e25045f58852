"""What each level of a tree of folders means."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from lookalike.catalog.names import SPLITS, Split, normalize
from lookalike.errors import LookalikeError

# The folders above one photo, from the top.
Folders = tuple[str, ...]

ROLES, SKIP = ("label", "id", "style", "split"), "_"
FILLER = r"(?:data|sets?|splits?|images?|imgs?|photos?|pics?|pictures?|files?|folder|dir|[\W\d_])"
SPLIT_WORDS: dict[str, Split] = {**SPLITS, "eval": "validation", "evaluation": "validation"}
SPLIT_NAME = re.compile(rf"{FILLER}*({'|'.join(SPLIT_WORDS)}){FILLER}*")
# Below this fraction of the photos, subfolders are taken for strays.
MAX_NESTED = 0.25


def split_named(name: str) -> Split | None:
    """Of `train`, `training_set`, `Test Data` or `val2017`, but not of `Training Shoes`."""
    found = SPLIT_NAME.fullmatch(normalize(name))
    return SPLIT_WORDS[found[1]] if found else None


def split_folders(tree: Mapping[Folders, int], depth: int) -> dict[str, Split]:
    """The folders at this depth, if they are the split. `tree` counts each folder's photos."""
    deeper: Counter[str] = Counter()
    for folders, count in tree.items():
        if len(folders) > depth:
            deeper[folders[depth]] += count if len(folders) > depth + 1 else -count
    splits = _alike(deeper) or {name: split for name in deeper if (split := split_named(name))}
    # Beside Running/ and Tennis/, a Training/ with photos right in it is one more class.
    return splits if len(splits) == len(deeper) or any(deeper[name] > 0 for name in splits) else {}


def count_wrappers(tree: Mapping[Folders, int]) -> int:
    """How many levels from the top are one folder that mostly holds other folders."""
    depth = 0
    while True:
        inside = {folders: count for folders, count in tree.items() if len(folders) > depth}
        names = {folders[depth] for folders in inside}
        deeper = sum(count for folders, count in inside.items() if len(folders) > depth + 1)
        if len(names) != 1 or 2 * deeper <= sum(inside.values()):
            return depth
        # In fashion/train/hat, `train` is the split. In test_data/train/hat, `test_data` isn't.
        lower = range(depth + 1, usual_depth(tree))
        if split_folders(tree, depth) and not any(split_folders(tree, d) for d in lower):
            return depth
        depth += 1


def is_nested(below: Mapping[Folders, int]) -> bool:
    """Whether what would be the classes are divided further, beyond a few stray subfolders."""
    direct: Counter[str] = Counter()
    subfolders: dict[str, Counter[Folders]] = defaultdict(Counter)
    for folders, count in below.items():
        if len(folders) == 1:
            direct[folders[0]] += count
        elif folders:
            subfolders[folders[0]][folders[1:]] += count
    divided = [
        inner
        for name, inner in subfolders.items()
        if not direct[name] or (len(inner) > 1 and inner.total() > direct[name])
    ]
    # One name throughout, as in hat/images and shoe/images, divides nothing.
    has_names = len({name for inner in divided for name in inner}) > 1
    return has_names and sum(inner.total() for inner in divided) > MAX_NESTED * sum(below.values())


def ambiguity(source: str, tree: Mapping[Folders, int]) -> LookalikeError:
    depth, wrappers = usual_depth(tree), count_wrappers(tree)
    lines, levels = [], []
    for level in range(depth):
        names = sorted({folders[level] for folders in tree if len(folders) > level})
        more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
        lines.append(f"\n  level {level + 1}: {', '.join(names[:3])}{more}")
        is_split = len(split_folders(tree, level)) == len(names)
        levels.append(SKIP if level < wrappers else "split" if is_split else "")

    def example(*roles: str) -> str:
        free = levels.count("") - len(roles)
        names = iter([*(f"group{n + 1}" if free > 1 else "group" for n in range(free)), *roles])
        return f"catalog: {{levels: [{', '.join(level or next(names) for level in levels)}]}}"

    choices = [f"\n  {example('label')}  # if the last level is the class"]
    if levels.count("") > 1:
        choices.insert(0, f"\n  {example('label', 'id')}  # if each last folder is one product")
    return LookalikeError(
        f"{source} has folders within folders, so it isn't clear which are the classes:"
        f"{''.join(lines)}\nName the levels, from the top, in a file for --config:"
        f"{''.join(choices)}\n`label` is the class, and `id` makes a folder's photos one product. "
        "`style` and `split` are as in a table, `_` skips a level, and any other name is an "
        "attribute, which `keep` and `drop` can use."
    )


def aligned(levels: Sequence[str], tree: Mapping[Folders, int]) -> list[str]:
    """The user's levels from the very top: a wrapper and the split needn't be named."""
    names = [normalize(name) if normalize(name) in ROLES else name.strip() for name in levels]
    counts = Counter(normalize(name) for name in names if name != SKIP)
    if twice := next((name for name in counts if counts[name] > 1), None):
        raise LookalikeError(f"`catalog.levels` names {twice!r} twice.")
    if len(names) > (deepest := max(map(len, tree))):
        raise LookalikeError(
            f"`catalog.levels` names {len(names)} levels, and the folders have {deepest}. "
            "A photo's own name isn't a level."
        )
    if names[0] == SKIP:
        return names
    spare = max(usual_depth(tree) - len(names), 0)
    above = [SKIP] * min(count_wrappers(tree), spare)
    if "split" not in names and len(above) < spare and split_folders(tree, len(above)):
        above.append("split")
    return [*above, *names]


def usual_depth(tree: Mapping[Folders, int]) -> int:
    """The deepest level that more than a few strays reach."""
    least = MAX_NESTED * sum(tree.values())
    depths = range(max(map(len, tree)) + 1)
    return max(d for d in depths if sum(n for f, n in tree.items() if len(f) >= d) > least)


def _alike(names: Collection[str]) -> dict[str, Split]:
    """Names that differ only in the split's word, as `cars_train` and `cars_test` do."""
    splits, rests = {}, set()
    for name in names:
        words = re.split(r"[\W_]+", normalize(name))
        if len(found := [word for word in words if word in SPLIT_WORDS]) != 1:
            return {}
        splits[name] = SPLIT_WORDS[found[0]]
        rests.add(tuple(word for word in words if word not in SPLIT_WORDS))
    return splits if len(rests) == 1 and len(set(splits.values())) > 1 else {}
