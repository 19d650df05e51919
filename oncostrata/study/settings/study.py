"""A study's own settings, ``study.yaml``. The file and each of its keys are optional."""

import re
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, Field

from oncostrata._support.fields import Name
from oncostrata._support.settings import Settings
from oncostrata.study.settings.cron import check_cron


def _check_timezone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise ValueError(f"{name!r} is no time zone. Use an IANA name, such as Europe/Paris or UTC") from error
    return name


def _check_variable(name: str) -> str:
    # The value is not shown: it may be the URL itself, password and all.
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise ValueError("This is not the name of an environment variable. Put the URL in one, and give its name here")
    return name


class ComputeSettings(Settings):
    threads: Annotated[int, Field(ge=1)] | None = None
    """How many threads a run uses; by default one per core."""
    scheduler: Name | None = None
    """The address of a Dask scheduler that takes the parallel work instead."""


class DatabaseSettings(Settings):
    url_env: Annotated[str, AfterValidator(_check_variable)]
    """The name of the environment variable that holds a PostgreSQL URL, so that no password is in the file."""


class StudyFile(Settings):
    schedule: Annotated[str, AfterValidator(check_cron)] | None = None
    """When to run what is out of date, as cron text."""
    timezone: Annotated[str, AfterValidator(_check_timezone)] = "UTC"
    """The time zone of the schedule."""
    settle_seconds: int = Field(default=60, ge=0)
    """How long a cohort's files must have been still before the sensor or the schedule takes them as copied."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """The seed of every fold and permutation."""
    compute: ComputeSettings = ComputeSettings()
    database: DatabaseSettings | None = None
    """Where Dagster keeps its run history, if not in SQLite inside the study folder."""
