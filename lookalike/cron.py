"""Five-field cron, as crontab reads it."""

from datetime import datetime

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

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
        return self.next_time(previous or now)
