"""The resource that gives steps, sensors and the schedule their study."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import dagster as dg

from oncostrata._support.reading import reading_once
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.orchestration.instance import process_tags
from oncostrata.orchestration.internals import kept_open
from oncostrata.orchestration.termination import terminable
from oncostrata.orchestration.wording import with_ui_remedies
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy, load_even_if_broken, load_study


@dataclass(frozen=True)
class StudyFolder:
    """Cohort files are read afresh at each step, never from the loaded definitions."""

    folder: Path
    for_ui: bool

    def load(self) -> tuple[LoadedStudy, Store]:
        return load_study(self.folder), Store(self.folder / "store")

    def freshness(self) -> Freshness:
        """A mistake in ``study.yaml`` shows as the state of every partition."""
        return Freshness(load_even_if_broken(self.folder), Store(self.folder / "store"))

    def worded(self, message: str) -> str:
        return with_ui_remedies(message) if self.for_ui else message


StudyResource = dg.ResourceParam[StudyFolder]


def study_resource(study: StudyFolder) -> dg.ResourceDefinition:
    """The folder is no run configuration: a browser would keep that, and send it to the next study on the same port."""

    @dg.resource(description=f"The study in {study.folder}.")
    def resource(context: dg.InitResourceContext) -> Iterator[StudyFolder]:
        instance, run = context.instance, context.run
        with ExitStack() as stack, reading_once():
            if instance and run:
                instance.add_run_tags(run.run_id, process_tags(run.run_id))
                stack.enter_context(kept_open(instance))
                stack.enter_context(terminable(instance, run.run_id))
            yield study

    return resource
