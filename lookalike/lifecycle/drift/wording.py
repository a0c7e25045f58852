"""Drift in words that say what changed, and where to look."""

from collections.abc import Iterator, Sequence
from html import unescape

import pandas as pd

from lookalike.progress import printable

# For a column of numbers: what a lower and a higher mean mean, and how two are written.
NUMBERS = {
    "megapixels": ("are smaller", "are larger", "{:.2g} megapixels, against {:.2g}"),
    "aspect": ("are narrower", "are wider", "width over height {:.2f}, against {:.2f}"),
    "brightness": ("are darker", "are brighter", "{:.0f} of 255, against {:.0f}"),
    "saturation": ("are paler", "are more colourful", "{:.0f} of 255, against {:.0f}"),
    "confidence": ("are tagged less surely", "are tagged more surely", "{:.0%}, against {:.0%}"),
}
CATEGORIES = {"label": "are labelled {!r}", "predicted label": "look like {!r}"}
PROPERTIES = {"megapixels", "aspect", "brightness", "saturation", "familiar"}
EXAMPLES = 3


def describe_drift(
    reference: pd.DataFrame, current: pd.DataFrame, columns: Sequence[str], what: str
) -> str:
    """A table's index may hold its products' ids."""
    findings = list(_findings(reference, current, columns))
    if components := [name for name in columns if name.startswith("feature")]:
        findings.append(_unlike(reference[components], current[components]))
    advice = (
        "check whether they come from another studio, supplier or export setting"
        if PROPERTIES.intersection(columns)
        else "a change of range or season needs nothing from you"
    )
    return printable(f"drift in {len(current):,} {what}: {'; '.join(findings)} ({advice})")


def _findings(
    reference: pd.DataFrame, current: pd.DataFrame, columns: Sequence[str]
) -> Iterator[str]:
    for name in columns:
        was, now = reference[name].dropna(), current[name].dropna()
        if name in NUMBERS:
            lower, higher, form = NUMBERS[name]
            change = lower if now.mean() < was.mean() else higher
            yield f"they {change} ({form.format(now.mean(), was.mean())})"
        elif name == "familiar":
            shares = (now == "no").mean(), (was == "no").mean()
            yield "{:.0%} are unlike anything that the models know, against {:.0%}".format(*shares)
        elif name in CATEGORIES:
            gains = now.value_counts(normalize=True).sub(
                was.value_counts(normalize=True), fill_value=0
            )
            value = gains.abs().idxmax()
            phrase = CATEGORIES[name].format(unescape(value))
            yield f"{(now == value).mean():.0%} {phrase}, against {(was == value).mean():.0%}"


def _unlike(reference: pd.DataFrame, current: pd.DataFrame) -> str:
    """An embedding's components have no names, so the photos that moved furthest stand for them."""
    shift = (current.mean() - reference.mean()) / reference.std().clip(lower=1e-9)
    furthest = (current @ shift).nlargest(EXAMPLES).index
    ids = [id for id in furthest if isinstance(id, str)]
    return "they look different" + (f", most of all {', '.join(ids)}" if ids else "")
