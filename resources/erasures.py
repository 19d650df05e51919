"""The store's record of each patient who was erased. It holds neither the id nor a digest of it.

store/_erasures/000001.json              what one erasure removed, rewrote and marked
store/_erasures/admitted/<cohort>.json   the ids that a cohort may hold, once a patient was erased from it
store/_erasures/pending/                 an erasure that is under way
"""

from pathlib import Path

from oncostrata.resources.records import InputVersion, Record
from oncostrata.resources.store import Store


class Erasure(Record):
    who: str
    cohorts: list[str]
    """Those that held the patient."""
    versions: list[InputVersion]
    """The versions that were removed, each with the digest of its manifest."""
    links: list[str]
    """The links to those that were current. Like every path here, from the store's folder."""
    rewritten: list[str]
    dropped: list[str]
    """Files of models that a rewritten one of another name replaces."""
    models: list[str]
    """The folders of the models that learnt from the patient."""
    sheets: list[str]
    """The SHA-256 of each clinical sheet that held the patient, among others."""


class Admitted(Record):
    """Listing who may stay, and not who has gone, keeps an erased patient out without any trace of their id."""

    ids: list[str]


def erasure_files(store: Store) -> list[Path]:
    return sorted(store.erasures.glob("[0-9]*.json"))


def erasures(store: Store) -> list[Erasure]:
    return [Erasure.read(path) for path in erasure_files(store)]


def admitted_file(store: Store, cohort: str) -> Path:
    return store.erasures / "admitted" / f"{cohort}.json"


def admitted(store: Store) -> dict[str, set[str]]:
    """By cohort. The list of one that an erasure names must be there."""
    cohorts = {path.stem for path in store.erasures.glob("admitted/*.json")}
    cohorts.update(cohort for erasure in erasures(store) for cohort in erasure.cohorts)
    return {cohort: set(Admitted.read(admitted_file(store, cohort)).ids) for cohort in sorted(cohorts)}
