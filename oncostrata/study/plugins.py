"""The assays and analyses that there are. Each is one folder, and one line here.

Another package adds its own through the entry point group ``oncostrata.plugins``. They are all known once this
module is imported, so the cohort file's keys and the asset graph are built once, and are the same in every process.
"""

from importlib.metadata import entry_points
from pkgutil import resolve_name

from oncostrata.study.specs import AnalysisSpec, AssaySpec

_GROUP = "oncostrata.plugins"
_BUILT_IN = (
    "oncostrata.assays.affymetrix.spec:SPEC",
    "oncostrata.assays.two_colour.spec:SPEC",
    "oncostrata.assays.matrix.spec:SPEC",
    "oncostrata.assays.counts.spec:SPEC",
    "oncostrata.assays.sheet.spec:SPEC",
    "oncostrata.assays.mutations.spec:SPEC",
    "oncostrata.analyses.treatment_benefit.spec:SPEC",
    "oncostrata.analyses.two_stage.spec:SPEC",
    "oncostrata.analyses.prognosis.spec:SPEC",
    "oncostrata.analyses.response.spec:SPEC",
)

# These are loaded before ASSAYS and ANALYSES exist. A declaration that imports the cohort file's settings then fails at
# once, instead of having them built from an incomplete list.
_SPECS = [resolve_name(path) for path in (*_BUILT_IN, *(each.value for each in entry_points(group=_GROUP)))]

ASSAYS: dict[str, AssaySpec] = {}
ANALYSES: dict[str, AnalysisSpec] = {}


def default_kind() -> str:
    """The kind of a table of values that no other assay claims."""
    return next(kind for kind, spec in ASSAYS.items() if spec.discovery.other_tables)


def _register(spec: AssaySpec | AnalysisSpec) -> None:
    if isinstance(spec, AssaySpec):
        if spec.kind in ASSAYS:
            raise ValueError(f"There is already an assay of kind {spec.kind!r}")
        ASSAYS[spec.kind] = spec
    else:
        for other in ANALYSES.values():
            if other.owns(spec.name) or spec.owns(other.name):
                raise ValueError(f"The tables of {spec.name!r} could not be told from those of {other.name!r}")
        ANALYSES[spec.name] = spec


for _spec in _SPECS:
    _register(_spec)
