"""The whole of an erasure: finish one that was interrupted, find the patient, ask, and erase."""

from collections.abc import Callable, Sequence

from oncostrata._support.errors import refuse
from oncostrata.operations.erasure.erase import finish, prepare, remove
from oncostrata.operations.erasure.search import Traces, audit_files, find_traces
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy


def forget_patient(
    study: LoadedStudy,
    store: Store,
    patient: str,
    *,
    cohorts: Sequence[str] = (),
    who: str = "",
    clear_history: Callable[[LoadedStudy], None],
    confirm: Callable[[Traces], None],
    tell: Callable[[str], None],
) -> Traces | None:
    """Returns where the patient was found. With no ``patient``, it only finishes an interrupted erasure.

    ``clear_history`` empties Dagster's run history, which the caller holds alone. ``confirm`` raises to decline.
    """

    def clear_elsewhere() -> None:
        for path in audit_files(study):
            remove(path)
        clear_history(study)

    def erase() -> None:
        done = finish(store, clear_elsewhere)
        tell(f"The patient is erased: {len(done.versions)} versions removed, {len(done.models)} models marked.")

    with store.in_use(alone=True):
        if interrupted := store.pending_erasure.exists():
            tell("Finishing the erasure that was interrupted.")
            erase()
        elif not patient:
            raise refuse("No erasure was interrupted", "Give the id of the patient to erase")
        traces = find_traces(study, store, patient, list(cohorts)) if patient else None
        if traces and traces.stored:
            confirm(traces)
            prepare(traces, who=who)
            erase()
        elif not interrupted:
            if traces is None:
                raise refuse(f"No cohort holds the patient {patient!r}, and the store does not", "Check the id")
            tell("The store holds nothing of this patient.")
    return traces
