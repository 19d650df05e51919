"""The state of each of a cohort's assets. Neither Dagster nor pandas is imported, so that it answers at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from oncostrata.assets.engine.declaration import READING
from oncostrata.assets.engine.freshness import Freshness, State
from oncostrata.assets.graph import ASSETS
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy
from oncostrata.study.settings.layers import home_of


@dataclass(frozen=True)
class AssetStatus:
    asset: str
    state: State
    readings: dict[str, str]
    """By analysis, the reading of each verdict that a current partition holds."""


def study_status(
    study: LoadedStudy, store: Store, cohorts: Sequence[str] = ()
) -> Iterator[tuple[str, list[AssetStatus]]]:
    """Each cohort with its assets, in the graph's order. Without ``cohorts``, all of the study's."""
    freshness = Freshness(study, store)
    for name in study.with_layers(cohorts) or study.names:
        if name not in study.names:
            study.cohort(name)  # raises, with the nearest name
        # Of a layer, only the assets that read and normalise it.
        shown = [
            asset for asset in ASSETS if name == home_of(name) or not ASSETS[asset].exempt(study, study.cohort(name))
        ]
        yield name, [_status(freshness, asset, name) for asset in shown]


def _status(freshness: Freshness, asset: str, cohort: str) -> AssetStatus:
    state, readings = freshness.state(asset, cohort), {}
    if state.current and (partition := freshness.partition(asset, cohort)):
        metadata = partition.manifest.metadata
        readings = {name.removesuffix(READING): str(text) for name, text in metadata.items() if name.endswith(READING)}
    return AssetStatus(asset, state, readings)
