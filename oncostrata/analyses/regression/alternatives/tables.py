"""How each alternative ranks the patients, and its paired difference from the model that was locked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData, Tables
from oncostrata.analyses.layers import layer_of
from oncostrata.analyses.regression.alternatives.scores import FULL
from oncostrata.analyses.regression.endpoint import RiskEndpoint
from oncostrata.analyses.regression.settings import ALONE, RegressionSettings
from oncostrata.evaluation.multiplicity import holm
from oncostrata.methods.linear_model import LinearModel, feature_values
from oncostrata.methods.outcomes import Outcome


@dataclass(frozen=True)
class Alternatives:
    endpoint: RiskEndpoint
    data: CohortData
    settings: RegressionSettings
    outcome: Outcome
    scores: pd.DataFrame
    """The model's own ``score``, ``feature_score`` and ``clinical_score``, in patients that it never saw."""

    def in_training(self, upstream: Mapping[str, pd.DataFrame]) -> Tables:
        def stored(name: str) -> pd.DataFrame | None:
            return upstream.get(self.endpoint.key("cross_validation", name))

        tables = {}
        if (compared := stored("comparison_scores")) is not None:
            # Without covariates nobody is ranked: the folds' intercepts differ, but only by who was held out.
            alone = (
                self.scores["clinical_score"].to_numpy() if self.outcome.clinical.size else np.zeros(len(self.scores))
            )
            own = {self.settings.title: self.scores["score"].to_numpy()}
            tables["comparison"] = self._against_own(own | self._by_model(compared) | {ALONE: alone})
        if (panels := stored("panel_scores")) is not None:
            table = self._against_own(self._by_model(panels))
            tables["panel"] = table.assign(size=table["model"].where(table["model"] != FULL).astype("Int64"))
        if (without := stored("layers_scores")) is not None and (tests := stored("layers_tests")) is not None:
            tables["layers"] = self._layers(self._by_model(without), tests)
        if (members := self.data.members) is not None:
            tables["by_cohort"] = self._by_member(members)
        return self._named(tables)

    def in_a_validator(self, model: LinearModel) -> Tables:
        """Nothing is refitted: a layer is left out by dropping its part of the locked score."""
        if not self.data.layers:
            return {}
        names, terms = pd.Index(model.features.names), model.features
        layers = layer_of(names, self.data.layers)
        values = feature_values(self.data.matrix, list(names)).T
        parts = {
            layer: replace(terms, coefficients=terms.coefficients * (layers == layer)).total(values)
            for layer in sorted(set(layers))
        }
        parts = {layer: part for layer, part in parts.items() if np.ptp(part) > 0}  # Nobody here has the others.
        if len(parts) < 2:
            return {}
        tests = []
        for layer, part in parts.items():
            others = np.column_stack([each for name, each in parts.items() if name != layer])
            effect = self.outcome.effect(part, beside=others)
            tests.append({"layer": layer, "features": np.sum(layers == layer), "p": effect.p if effect.known else 1.0})
        without = {layer: self.scores["score"].to_numpy() - part for layer, part in parts.items()}
        return self._named({"layers": self._layers(without, pd.DataFrame(tests))})

    def _named(self, tables: Tables) -> Tables:
        return {f"{self.endpoint.name}_{name}": table for name, table in tables.items()}

    def _by_model(self, long: pd.DataFrame) -> dict[str, np.ndarray]:
        by_model = long.set_index("sample").groupby("model", sort=False)["score"]
        return {str(model): scores[self.scores["sample"]].to_numpy() for model, scores in by_model}

    def _against_own(self, others: Mapping[str, np.ndarray]) -> pd.DataFrame:
        """``difference`` is the other model's concordance less the locked one's."""
        endpoint, own = self.endpoint, self.scores["score"].to_numpy()
        rows = [
            (
                model,
                endpoint.concordance(score, self.outcome),
                *endpoint.concordance_difference(score, own, self.outcome, self.data.seed),
            )
            for model, score in others.items()
        ]
        return pd.DataFrame(rows, columns=["model", endpoint.concordance_metric, "difference", "lower", "upper"])

    def _layers(self, without: Mapping[str, np.ndarray], tests: pd.DataFrame) -> pd.DataFrame:
        """The concordance is that without the layer, and ``difference`` is what the layer adds to it."""
        table = self._against_own(without).rename(columns={"model": "layer"})
        table = table.assign(difference=-table["difference"], lower=-table["upper"], upper=-table["lower"]).merge(tests)
        adjusted = holm(np.ones(len(table)) if self.data.untestable else table["p"].to_numpy())
        return table.assign(family_wise_p=adjusted, adds=adjusted <= self.settings.alpha)

    def _by_member(self, members: pd.Series) -> pd.DataFrame:
        rows = []
        for member, own in members.groupby(members, sort=False).indices.items():
            outcome, scores = self.outcome.take(own), self.scores.iloc[own]
            # A small member could not carry the whole pool's curves.
            effect = outcome.with_design(outcome.design.straight()).effect(scores["feature_score"].to_numpy())
            rows.append(
                {
                    "cohort": member,
                    "patients": outcome.design.patient_count,
                    self.endpoint.concordance_metric: self.endpoint.concordance(scores["score"].to_numpy(), outcome),
                    "effect": effect.estimate,
                    "lower": effect.lower,
                    "upper": effect.upper,
                }
            )
        return pd.DataFrame(rows)
