"""Makes what Dagster shows of one asset equal to what the store says."""

from contextlib import suppress

import dagster as dg

from oncostrata._support.errors import InputError
from oncostrata.assets.engine.freshness import Freshness, State
from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.checks import ALL_UP_TO_DATE, UP_TO_DATE, headline, partition_checks
from oncostrata.orchestration.instance import UNFINISHED
from oncostrata.orchestration.internals import MATERIALISED, OBSERVED, AssetIndex, Target
from oncostrata.orchestration.metadata import (
    DIGEST_TAG,
    changing_metadata,
    data_version,
    digest_tags,
    stored_metadata,
    stored_tags,
)
from oncostrata.orchestration.wording import as_description
from oncostrata.resources.store import Partition


class ShownAsset:
    """An asset as the UI showed it at one moment. What a queued or running run has yet to report is left alone."""

    def __init__(self, instance: dg.DagsterInstance, name: str, cohorts: list[str]) -> None:
        self.instance, self.index, self.name = instance, AssetIndex(instance), name
        self.cohorts, self.mended = cohorts, 0
        found = instance.get_status_by_partition(dg.AssetKey(name), cohorts, dg.StaticPartitionsDefinition(cohorts))
        self.statuses = {cohort: status.name for cohort, status in (found or {}).items() if status}
        self.materialised = self.index.events(name, MATERIALISED, cohorts, DIGEST_TAG)
        self.observed = self.index.events(name, OBSERVED, cohorts, DIGEST_TAG)
        self.checks = self.index.checks(name)

    def mend_partition(self, freshness: Freshness, cohort: str) -> bool:
        """Returns whether anything differed."""
        if self.statuses.get(cohort) == "IN_PROGRESS":
            return False
        before, state, partition = self.mended, freshness.state(self.name, cohort), None
        with suppress(InputError):  # the state says what is wrong
            partition = freshness.partition(self.name, cohort)
        self._mend_status(freshness, cohort, partition)
        self._mend_observation(freshness, cohort, partition)
        self._mend_checks(cohort, partition, state)
        return self.mended > before

    def _report(self, event: dg.AssetMaterialization | dg.AssetObservation | dg.AssetCheckEvaluation) -> None:
        self.instance.report_runless_asset_event(event)
        self.mended += 1

    def _mend_status(self, freshness: Freshness, cohort: str, partition: Partition | None) -> None:
        """A failed run paints red all that it had planned, and only the store knows what really failed."""
        state, status = freshness.state(self.name, cohort), self.statuses.get(cohort)
        if state.kind == "failed" and (status == "FAILED" or partition is None):
            return
        if status == "FAILED" or (status and state.kind == "missing"):
            self.index.withdraw_runs(self.name, cohort, materialisations_too=state.kind == "missing")
            self.materialised.pop(cohort, None)
            self.mended += 1
        if state.kind == "missing":
            return
        exemption = "" if partition else ASSETS[self.name].exempt(freshness.study, freshness.study.cohort(cohort))
        tags, shown = stored_tags(partition) if partition else digest_tags(exemption), self.materialised.get(cohort)
        if shown and shown.tag == tags[DIGEST_TAG]:
            return
        if partition:
            metadata, tags["dagster/data_version"] = stored_metadata(partition), data_version(partition)
        else:
            metadata = {"cohort": cohort, "does not apply": exemption}
        self._report(dg.AssetMaterialization(self.name, "Found in the store.", metadata, cohort, tags))
        self.materialised |= self.index.events(self.name, MATERIALISED, [cohort], DIGEST_TAG)

    def _mend_observation(self, freshness: Freshness, cohort: str, partition: Partition | None) -> None:
        shown, materialised = self.observed.get(cohort), self.materialised.get(cohort)
        if not shown and freshness.state(self.name, cohort).kind == "missing":
            return
        metadata = changing_metadata(freshness, self.name, cohort, partition)
        tags = digest_tags(metadata)
        # The UI hides an observation that is older than the latest materialisation.
        hidden = shown and materialised and shown.target.storage_id < materialised.target.storage_id
        if not shown or hidden or shown.tag != tags[DIGEST_TAG]:
            self._report(dg.AssetObservation(self.name, metadata=metadata, partition=cohort, tags=tags))

    def _mend_checks(self, cohort: str, partition: Partition | None, state: State) -> None:
        wanted, materialised = partition_checks(self.name, partition, state), self.materialised.get(cohort)
        for check in (*ASSETS[self.name].checks, UP_TO_DATE):
            shown = self.checks.get((check, cohort))
            if shown and not shown.evaluation and self._is_unfinished(shown.run_id):
                continue
            # The check that stopped the step is in no manifest, since nothing was published.
            stopped = shown and shown.evaluation and shown.evaluation.description == as_description(state.reason)
            if check in wanted:
                self._mend_check(wanted[check], cohort, materialised.target if materialised else None)
            elif shown and not stopped:
                self.index.withdraw_check(self.name, check, cohort, of_runs_too=True)
                self.mended += 1

    def _is_unfinished(self, run_id: str) -> bool:
        run = self.instance.get_run_by_id(run_id)
        return run is not None and run.status in UNFINISHED

    def _mend_check(self, wanted: dg.AssetCheckResult, cohort: str | None, target: Target | None) -> None:
        evaluation = dg.AssetCheckEvaluation(
            dg.AssetKey(self.name),
            str(wanted.check_name),
            passed=wanted.passed,
            severity=wanted.severity,
            description=wanted.description,
            partition=cohort,
            target_materialization_data=target,
        )
        shown = self.checks.get((evaluation.check_name, cohort))
        if not (shown and shown.evaluation and _says(shown.evaluation) == _says(evaluation)):
            self._replace(evaluation)

    def _replace(self, evaluation: dg.AssetCheckEvaluation) -> None:
        self.index.withdraw_check(self.name, evaluation.check_name, evaluation.partition, of_runs_too=False)
        self._report(evaluation)

    def mend_summaries(self, freshness: Freshness) -> None:
        """The headline; and a check's "Latest execution", which is one cohort's, and must fail if any cohort's does."""
        self._mend_check(headline(freshness, self.name), None, self.index.last_materialisation(self.name))
        checks = self.index.checks(self.name) if self.mended else self.checks
        for name in {name for name, _ in checks} - {ALL_UP_TO_DATE}:
            rows = [row for (check, cohort), row in checks.items() if check == name and cohort in self.cohorts]
            evaluations = [row.evaluation for row in sorted(rows, key=lambda row: row.order)]
            failed = [evaluation for evaluation in evaluations if evaluation and not evaluation.passed]
            if failed and evaluations[-1] and evaluations[-1].passed:
                self._replace(failed[-1])


def _says(evaluation: dg.AssetCheckEvaluation) -> tuple[object, ...]:
    """The UI shows an evaluation only while its target is the latest materialisation."""
    target = evaluation.target_materialization_data
    return evaluation.passed, evaluation.description, target and target.storage_id
