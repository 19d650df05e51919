"""Dagster's scheduler fires when a schedule's text says."""

from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncostrata.orchestration.schedule import retraining_schedule
from oncostrata.study.settings.study import StudyFile
from tests.platform.studies import cli, write_trial

MONDAY = datetime(2024, 1, 1, 0, 0, 1, tzinfo=UTC)


def ticks(text, count):
    from dagster._utils.schedules import schedule_execution_time_iterator

    schedule = retraining_schedule(StudyFile(schedule=text).schedule, "UTC")
    return list(islice(schedule_execution_time_iterator(MONDAY.timestamp(), schedule.cron_schedule, "UTC"), count))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0 2-2 * * *", ["24-01-01 02", "24-01-02 02", "24-01-03 02"]),
        ("0 2 * * 6/2", ["24-01-06 02", "24-01-13 02", "24-01-20 02"]),
        ("0 2 * 12/3 sun-sun", ["24-12-01 02", "24-12-08 02", "24-12-15 02"]),
        ("0 2 * * fri/2", ["24-01-05 02", "24-01-12 02", "24-01-19 02"]),
        ("0 2 * * Mon-Sun", [f"24-01-0{day} 02" for day in range(1, 9)]),
        ("@yearly", ["25-01-01 00", "26-01-01 00"]),
        ("0 2 L * *", ["24-01-31 02", "24-02-29 02"]),
        ("0 2 * * tue#2", ["24-01-09 02", "24-02-13 02"]),
        ("0 2 3 * fri", ["24-01-03 02", "24-01-05 02"]),
    ],
)
def test_the_scheduler_fires_when_meant(text, expected):
    assert [f"{tick:%y-%m-%d %H}" for tick in ticks(text, len(expected))] == expected


def ranges(highest):
    ends = st.lists(st.integers(0, highest), min_size=2, max_size=2).map(sorted)
    return st.builds(lambda pair, step: range(pair[0], pair[1] + 1, step), ends, st.integers(1, 4))


@given(hours=ranges(23), weekdays=ranges(7))
def test_any_range_means_its_values(hours, weekdays):
    hour, weekday = (f"{span.start}-{span.stop - 1}/{span.step}" for span in (hours, weekdays))
    fortnight = (MONDAY.replace(minute=30, second=0) + timedelta(hours=count) for count in range(14 * 24))
    meant = [time for time in fortnight if time.hour in hours and time.isoweekday() % 7 in {d % 7 for d in weekdays}]
    assert ticks(f"30 {hour} * * {weekday}", len(meant)) == meant


@pytest.mark.parametrize(
    "text", ["0 2 LW * *", "0 2 1-L * *", "0 2 * * 1#1,2", "0 22-2 * * *", "0 2 * * 1#1/2", "@reboot"]
)
def test_what_the_scheduler_would_not_honour_is_refused(text):
    with pytest.raises(ValueError, match="cron schedule"):
        StudyFile(schedule=text)


def test_check_prints_the_next_three_times(tmp_path):
    write_trial(tmp_path, "trial", seed=1)
    (tmp_path / "study.yaml").write_text("schedule: 30 2-2 1 7 *\ntimezone: Europe/Paris\n")
    now = datetime.now(UTC)
    first = now.year + (now > datetime(now.year, 7, 1, 0, 30, tzinfo=UTC))
    times = ", ".join(f"{datetime(year, 7, 1):%a %Y-%m-%d} 02:30 CEST" for year in range(first, first + 3))
    assert f"The schedule runs next on {times}.\n" in cli(tmp_path, "check")
