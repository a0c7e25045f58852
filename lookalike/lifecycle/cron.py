"""Five-field cron, as crontab reads it."""

import re
from datetime import datetime
from typing import Any

from apscheduler.triggers.base import BaseTrigger
from cronsim import CronSim, CronSimError
from tzlocal import get_localzone

from lookalike.errors import LookalikeError


class Cron(BaseTrigger):
    """APScheduler's own trigger counts weekdays from Monday, and so would fire a day late."""

    def __init__(self, text: str) -> None:
        self.text = text
        try:
            if len(text.split()) != 5:
                raise CronSimError("it needs five fields")
            self.next_time()
        except (CronSimError, StopIteration) as error:
            raise LookalikeError(
                f"{text!r} is no schedule: {str(error).lower() or 'it never fires'}. "
                "For 03:00 every day, give '0 3 * * *', in quotes."
            ) from None

    def next_time(self, after: datetime | None = None) -> datetime:
        return next(CronSim(self.text, after or datetime.now(get_localzone())))

    def for_kubeflow(self) -> str:
        """It reads six fields, seconds first, and knows Sunday only as 0."""
        cron, fields = CronSim(self.text, datetime.now()), ["0"]
        parsed: list[Any] = [cron.minutes, cron.hours, cron.days, cron.months, cron.weekdays]
        for position, (text, values) in enumerate(zip(self.text.split(), parsed, strict=True)):
            if not all(isinstance(value, int) and value >= 0 for value in values):
                raise LookalikeError(f"Kubeflow's cron has no way to say {text!r}.")
            numbers = {value % 7 if position == 4 else value for value in values}
            # A star also decides whether a day must match both of its fields, or either.
            is_star = re.fullmatch(r"\*(/\d+)?", text)
            fields.append(text if is_star else ",".join(map(str, sorted(numbers))))
        return " ".join(fields)

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
        return self.next_time(previous or now)
