from datetime import UTC, datetime

import pytest

from lookalike.errors import LookalikeError
from lookalike.lifecycle.cron import Cron

MONDAY = datetime(2024, 1, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(("text", "day"), [("0 3 * * 0", 7), ("0 3 * * 7", 7), ("0 3 20 * 3", 3)])
def test_days_count_as_in_a_crontab(text, day):
    assert Cron(text).get_next_fire_time(None, MONDAY) == datetime(2024, 1, day, 3, tzinfo=UTC)


@pytest.mark.parametrize("text", ["daily", "0 0 3 * * *", "61 * * * *", "0 0 31 2 *"])
def test_what_is_no_schedule_is_refused(text):
    with pytest.raises(LookalikeError, match="is no schedule"):
        Cron(text)


@pytest.mark.parametrize(
    ("text", "theirs"), [("*/15 3 * * *", "0 */15 3 * * *"), ("5 1-2 1 JAN 6-7", "0 5 1,2 1 1 0,6")]
)
def test_kubeflow_gets_seconds_first_and_no_seventh_day(text, theirs):
    assert Cron(text).for_kubeflow() == theirs


@pytest.mark.parametrize("text", ["0 3 L * *", "0 3 * * 5#2"])
def test_what_kubeflow_cannot_say_is_refused(text):
    with pytest.raises(LookalikeError, match="no way to say"):
        Cron(text).for_kubeflow()
