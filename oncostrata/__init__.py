"""From a cancer cohort's raw files to honestly validated biomarker models. For research use only.

docs/reference/python.md lists what may be imported, from here and from a few modules below.
The names here load on first use, so that the command line starts without numba or scikit-learn.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "oncostrata.orchestration.notebook.study": ["Study"],
    "oncostrata.assays.affymetrix.rma_files": ["rma"],
    "oncostrata.methods.cox_lasso": ["cox_lasso_path", "cox_lasso_cv"],
    "oncostrata.analyses.treatment_benefit.estimator": ["TreatmentBenefitModel"],
    "oncostrata.analyses.two_stage.estimator": ["TwoStageClassifier"],
    "oncostrata.analyses.prognosis.estimator": ["PrognosisModel"],
    "oncostrata.analyses.response.estimator": ["ResponseModel"],
    "oncostrata.model.packed": ["load_model"],
    "oncostrata._support.errors": ["InputError"],
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(home), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
