"""The parts of Dagster's instance that Oncostrata replaces; `instance.py` names them in dagster.yaml."""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import IO, Any

from oncostrata._support.digests import data_digest
from oncostrata.orchestration.instance import TICK_DAYS, process_tags
from oncostrata.orchestration.internals import (
    GRPC_INFO_TAG,
    CapturedLogContext,
    ComputeIOType,
    DefaultRunLauncher,
    LocalComputeLogManager,
)


class TickLogs(LocalComputeLogManager):
    """Keeps the logs of sensors' and schedules' ticks, and captures no step's output.

    Capturing costs four helper processes a run and hides the progress bars; steps log through events.
    """

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: dict) -> "TickLogs":  # type: ignore[override]
        return cls(inst_data=inst_data, **config_value)

    def open_log_stream(self, log_key: Sequence[str], io_type: ComputeIOType) -> AbstractContextManager[IO | None]:  # type: ignore[override]
        """Dagster purges old ticks but not their logs, so about one tick in 256 does that."""
        if data_digest(list(log_key)).startswith("00"):
            oldest = time.time() - timedelta(days=TICK_DAYS).total_seconds()
            for path in Path(self.get_captured_local_path(log_key, "err")).parent.glob("*.err"):
                if path.stat().st_mtime < oldest:
                    path.unlink()
        return super().open_log_stream(log_key, io_type)

    @contextmanager
    def capture_logs(self, log_key: Sequence[str]) -> Iterator[CapturedLogContext]:
        yield CapturedLogContext(log_key)


class Launcher(DefaultRunLauncher):
    def launch_run(self, context: Any) -> None:
        """A run belongs to this process until its own has started, so it is known for dead if both are killed."""
        self._instance.add_run_tags(context.dagster_run.run_id, process_tags(context.dagster_run.run_id))
        super().launch_run(context)

    def terminate(self, run_id: str) -> bool:
        """Also a run of the command line, which watches for that status and then stops itself."""
        run = self._instance.get_run_by_id(run_id)
        if run is None or run.is_finished or GRPC_INFO_TAG in run.tags:
            return super().terminate(run_id)
        self._instance.report_run_canceling(run)
        return True
