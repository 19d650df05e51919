"""How often a validation cohort's samples have been used to judge a model. The more often, the less it means."""

from collections import defaultdict
from collections.abc import Sequence

from oncostrata.resources.model_log import LogEntry


def count_uses(latest: LogEntry, validations: Sequence[LogEntry]) -> dict[str, int]:
    """By analysis, over all ``validations`` in a cohort of that name or with most of the same samples."""
    ours = set(latest.samples.split())
    names = {latest.cohort}
    for entry in validations:
        theirs = set(entry.samples.split())
        if 2 * len(ours & theirs) > min(len(ours), len(theirs)):
            names.add(entry.cohort)
    uses = defaultdict(set)
    for entry in validations:
        if entry.cohort in names:
            for analysis, digest in entry.uses.items():
                uses[analysis].add(digest)
    return {name: len(digests) for name, digests in uses.items()}
