"""Power against the number of patients, for a cohort's analyses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from oncostrata._support.errors import refuse
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.shared.planning import analyses_to_plan, plan_cohort
from oncostrata.evaluation.planning import Plan, require_plannable
from oncostrata.operations.outputs import require_safe_output
from oncostrata.operations.run import Execute, Failures
from oncostrata.reports.planning import plan_page
from oncostrata.resources.disk import write_atomically
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy


@dataclass(frozen=True)
class PowerPlans:
    plans: dict[str, Plan]
    """By analysis."""
    page: Path
    failures: Failures
    """With any, the cohort's files could not be read, and there is neither a plan nor a page."""


def plan_power(
    study: LoadedStudy,
    store: Store,
    name: str,
    *,
    analysis: str | None = None,
    effect: float | None = None,
    patients: Sequence[int] = (),
    output: Path | None = None,
    execute: Execute,
    tell: Callable[[str], None],
) -> PowerPlans:
    """Bring the cohort's matrix and clinical table up to date, plan from them, and write the page."""
    cohort = study.cohort(name)
    analyses = analyses_to_plan(study, cohort, analysis)
    require_plannable(effect, patients)
    output = output or study.folder / f"plan-{cohort.name}.html"
    require_safe_output(study, store, output)
    if output.suffix.lower() not in (".html", ".htm"):
        raise refuse("The plan is a web page", "Give -o a name that ends in .html", file=output)

    runs = [
        run
        for asset in ("clinical_table", "normalized_matrix")
        for run in Freshness(study, store).plan([cohort.name], until=asset)
    ]
    if runs and (failures := execute(study, store, runs, [], tell)):
        return PowerPlans({}, output, failures)
    plans = {each: plan_cohort(study, store, cohort, each, effect=effect, patients=patients) for each in analyses}
    write_atomically(output, plan_page(cohort.name, plans, simulated=cohort.spec.simulated).encode())
    return PowerPlans(plans, output, {})
