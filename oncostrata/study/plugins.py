"""The assays and analyses that there are. Each is one folder, and one line here.

Another package adds its own through the entry point group ``oncostrata.plugins``; a program can call `register`.
"""

from collections.abc import Callable
from importlib.metadata import entry_points
from pkgutil import resolve_name

from oncostrata.study.specs import AnalysisSpec, AssaySpec

_BUILT_IN = (
    "oncostrata.assays.affymetrix.spec:SPEC",
    "oncostrata.assays.two_colour.spec:SPEC",
    "oncostrata.assays.matrix.spec:SPEC",
    "oncostrata.assays.counts.spec:SPEC",
    "oncostrata.assays.sheet.spec:SPEC",
    "oncostrata.analyses.treatment_benefit.spec:SPEC",
    "oncostrata.analyses.two_stage.spec:SPEC",
    "oncostrata.analyses.prognosis.spec:SPEC",
    "oncostrata.analyses.response.spec:SPEC",
)

ASSAYS: dict[str, AssaySpec] = {}
ANALYSES: dict[str, AnalysisSpec] = {}
_observers: list[Callable[[], None]] = []


def register(spec: AssaySpec | AnalysisSpec) -> None:
    if isinstance(spec, AssaySpec):
        if spec.kind in ASSAYS:
            raise ValueError(f"There is already an assay of kind {spec.kind!r}")
        ASSAYS[spec.kind] = spec
    else:
        for other in ANALYSES.values():
            if other.owns(spec.name) or spec.owns(other.name):
                raise ValueError(f"The tables of {spec.name!r} could not be told from those of {other.name!r}")
        ANALYSES[spec.name] = spec
    _changed()


def unregister(spec: AssaySpec | AnalysisSpec) -> None:
    if isinstance(spec, AssaySpec):
        del ASSAYS[spec.kind]
    else:
        del ANALYSES[spec.name]
    _changed()


def observe(callback: Callable[[], None]) -> None:
    """Call this now and after each registration."""
    _observers.append(callback)
    callback()


def _changed() -> None:
    for callback in _observers:
        callback()


for _path in (*_BUILT_IN, *(entry.value for entry in entry_points(group="oncostrata.plugins"))):
    register(resolve_name(_path))
