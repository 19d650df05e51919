"""Each analysis's choice of features."""

from dataclasses import replace

from oncostrata.analyses.base import analysis
from oncostrata.analyses.signatures.matching import stored_signature
from oncostrata.assets.engine.declaration import Result
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared import given_signatures
from oncostrata.assets.shared.analysis_inputs import cohort_data, main_figure, main_first
from oncostrata.methods.signature_spec import signature_of


def filtered_features(step: Step) -> Result:
    result = Result()
    for name, settings in step.cohort.spec.train.analyses.items():
        data, _ = cohort_data(step, name)
        if spec := signature_of(settings):
            matches, stored = given_signatures.match(step, name, spec)
            data = replace(data, signature=stored_signature(stored[f"{name}_signature"]))
        tables = analysis(name).filter_features(data, settings)
        if spec:
            kept = tables[name]["feature"].isin(stored[f"{name}_signature"]["feature"])
            tables |= {name: tables[name].assign(kept=kept), **stored}
            if matches.warning:
                result.metadata["warnings"] = matches.warning
        result.tables |= main_first(name, tables)
        result.metadata[f"{name}: features kept"] = int(tables[name]["kept"].sum())
        result.plot = result.plot or main_figure(name, "filtered_features", {}, tables)
    return result
