"""For the audit's page: each patient's cohort and files, and what each model did with them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from oncostrata._support.errors import InputError
from oncostrata.resources.lineage.chain import REPORTS, Chain
from oncostrata.resources.store import Partition
from oncostrata.study.settings.layers import home_of

_LISTS = ("clinical_table", "sample_list")


def traced_patients(chain: Chain) -> list[dict[str, Any]]:
    """``cohort`` and ``sample``, with the lists ``names`` (to search by), ``files`` and ``fates`` (sentences)."""
    facts: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: {"names": [], "files": [], "fates": []})
    for folder in sorted(chain.behind([*chain.results(), *chain.current]) & chain.partitions.keys()):
        partition = chain.partitions[folder]
        manifest = partition.manifest
        with suppress(InputError):  # a damaged table is among the audit's findings
            if manifest.asset in _LISTS and not manifest.empty:
                for sample, names, files in _listed(partition):
                    facts[home_of(manifest.cohort), sample]["names"] += names
                    facts[home_of(manifest.cohort), sample]["files"] += files
            elif manifest.asset == REPORTS and not manifest.empty:
                for sample, fate in _fates(chain, folder):
                    facts[manifest.cohort, sample]["fates"].append(fate)
    return [
        {"cohort": cohort, "sample": sample} | {key: list(dict.fromkeys(values)) for key, values in own.items()}
        for (cohort, sample), own in facts.items()
    ]


def _listed(partition: Partition) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each sample of a list, those left out too, with its other names and the files that hold it."""
    tables = list(partition.manifest.sources)
    if partition.manifest.asset == "sample_list":
        for sample, source, file in partition.table("samples")[["sample", "source", "file"]].itertuples(index=False):
            own = [file] if file and file not in tables else []
            yield sample, [sample, source, *(Path(name).name for name in own)], [*tables, *own]
    else:
        yield from ((sample, [sample], tables) for sample in partition.table("patients")["sample"])
    yield from ((sample, [sample], tables) for sample in partition.table("exclusions")["sample"])


def _fates(chain: Chain, report: Path) -> Iterator[tuple[str, str]]:
    """The patients with a held-out prediction are those whom the model was fitted to."""
    manifest = chain.partitions[report].manifest
    read = [chain.partitions[folder] for folder in chain.parents(report) if folder in chain.partitions]
    own = {each.manifest.asset: each for each in read if each.manifest.cohort == manifest.cohort}
    lists = [own[asset] for asset in _LISTS if asset in own and not own[asset].manifest.empty]
    reasons = {row.sample: row.reason for each in lists for row in each.table("exclusions").itertuples()}
    model, trains = chain.models.get(chain.model_of(report) or report), manifest.cohort == manifest.model_cohort
    scores = own.get("cross_validation" if trains else "predictions")
    if not (model and scores):
        yield from ((sample, f"Left out: {reason}.") for sample, reason in reasons.items())
        return
    samples = dict.fromkeys(sample for each in lists for sample, _, _ in _listed(each))
    for analysis in model.record.analyses:
        # A plug-in's cross-validation need not have a row for each patient.
        table = scores.table(analysis)
        used = set(table["sample"]) if "sample" in table else None
        name = f"model {manifest.model_version} of {manifest.model_cohort} ({analysis.replace('_', ' ')})"
        for sample in samples:
            if used is None and sample not in reasons:
                yield sample, f"In the cohort of {name}, whose analysis does not list the patients that it used."
            elif used and sample in used:
                yield sample, f"Fitted: {name} learnt from them." if trains else f"Scored, and not fitted, by {name}."
            else:
                reason = reasons.get(sample, "the report's list of patients gives the reason")
                yield sample, f"Left out of {name}: {reason}."
