"""Which of a variant's two prices is in force today."""

from datetime import datetime

from dateutil import parser

# What a date leaves out is filled in so that a sale covers its first and last days whole.
DAY_START, DAY_END = datetime(2000, 1, 1), datetime(2000, 1, 1, 23, 59, 59)


def price_today(regular: str, sale: str, starts: str = "", ends: str = "") -> tuple[str, str]:
    """The price, and what is doubtful about it, if anything."""
    if not sale:
        return regular, ""
    verdicts = set()
    for dayfirst in (False, True):
        try:
            begun = not starts or _has_passed(starts, DAY_START, dayfirst)
            verdicts.add(begun and not (ends and _has_passed(ends, DAY_END, dayfirst)))
        except ValueError, OverflowError:
            verdicts |= {True, False}
    if len(verdicts) > 1:
        return regular, (
            f"there is no telling whether a sale from {starts!r} to {ends!r} is on, so the "
            "regular price is taken. Write dates like 2030-12-31"
        )
    return sale if verdicts.pop() else regular, ""


def _has_passed(text: str, default: datetime, dayfirst: bool) -> bool:
    has_year_first = text[:4].isdigit()
    moment = parser.parse(text, default=default, dayfirst=dayfirst and not has_year_first)
    return moment <= datetime.now(moment.tzinfo)
