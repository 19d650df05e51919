"""A plan in words, as a table and as a plot: for the terminal, and for a small page."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from oncostrata.evaluation.discovery_power import LARGEST_EFFECT, MOST_FEATURES, TRIALS
from oncostrata.evaluation.planning import SIMULATIONS, Plan
from oncostrata.evaluation.totals import POWER, wald_patients, wald_power
from oncostrata.evaluation.verdicts import as_ratio, per_deviation
from oncostrata.reports import kit
from oncostrata.study import plugins


def plan_page(cohort: str, plans: Mapping[str, Plan], *, simulated: bool) -> str:
    parts = [
        {
            "title": plugins.ANALYSES[name].title,
            "premises": premises(plan),
            "answer": answer(plan),
            "figure": power_figure(plan),
            "table": power_table(plan),
            "notes": notes(plan),
        }
        for name, plan in plans.items()
    ]
    return str(kit.render("plan.html", cohort=cohort, parts=parts, simulated=simulated))


def premises(plan: Plan) -> str:
    totals = plan.totals
    outcome = "in the positive class" if totals.endpoint == "labels" or totals.on_a_label else "with an event"
    arms = f", {totals.treated_share:.0%} treated" if totals.endpoint == "benefit" else ""
    return (
        f"The cohort has {totals.patients:,} patients ({totals.event_share:.0%} {outcome}{arms}) and "
        f"{kit.counted(plan.features, 'feature')}. Power is for an effect of {plan.effect:.3g}, which is "
        f"{per_deviation(totals.ratio, plan.effect)}, at the level {plan.alpha:g}."
    )


def answer(plan: Plan) -> str:
    sizes, enough = plan.table["patients"], plan.table["discovery_power"] >= POWER
    if not enough.any():
        discovery = f"more than {sizes.max():,}"
    elif (fewer := sizes[sizes < sizes[enough].min()]).empty:
        discovery = f"at most {sizes.min():,}"
    else:
        discovery = f"between {fewer.max():,} and {sizes[enough].min():,}"
    validation = wald_patients(plan.effect, plan.totals, plan.alpha)
    return f"For {POWER:.0%} power, a discovery needs {discovery} patients, and a validation {validation:,}."


def power_table(plan: Plan) -> pd.DataFrame:
    columns = {"Patients": plan.table["patients"].map("{:,}".format)}
    for study in ("discovery", "validation"):
        columns[f"{study.capitalize()} power"] = plan.table[f"{study}_power"].map(_percentage)
    for study in ("discovery", "validation"):
        columns[f"Ratio for a {study}"] = plan.table[f"{study}_detectable_effect"].map(_detectable)
    return pd.DataFrame(columns)


def notes(plan: Plan) -> list[str]:
    discovery = (
        f"Discovery power is that of the score test, in {SIMULATIONS * TRIALS:,} simulated studies with the effect "
        "planted in a random feature and its 19 nearest."
    )
    if terms := plan.totals.covariate_terms:
        discovery += f" Each study adjusted for {kit.counted(terms, 'covariate term')}, unrelated to the outcome."
    if plan.features > MOST_FEATURES:
        discovery += f" A weighted sample of {MOST_FEATURES:,} features stood for all."
    if plan.table["patients"].max() > plan.totals.patients:
        discovery += f" Studies of more than {plan.totals.patients:,} were drawn from a Gaussian fit to the cohort."
    other_test = {
        "score test": "",
        "Wald test": "This analysis is of a given signature, so the validation power applies to it from the start.",
    }.get(
        plan.test,
        f"This analysis is set to train a learner that is judged by the {plan.test} instead, which may have "
        "less power.",
    )
    return [
        f"The last two columns give the {plan.totals.ratio} that would be found four times in five.",
        f"{discovery} {other_test}".strip(),
        "Validation power is that of the Wald test of a locked model whose own score has the effect. A "
        "trained score has less of it than the true signal has.",
    ]


def power_figure(plan: Plan) -> Figure:
    figure, table = kit.new_figure(7, 3), plan.table
    axes = figure.add_subplot(xlabel="Patients", ylabel="Power", ylim=(0, 1.03))
    sizes = np.linspace(1, max(table["patients"].max(), plan.totals.patients), 200).round().astype(int)
    validation = [wald_power(plan.effect, plan.totals.standard_error(size), plan.alpha) for size in sizes]
    axes.plot(table["patients"], table["discovery_power"], marker="o", label="Discovery", **kit.LINES[0])
    axes.plot(sizes, validation, label="Validation", **kit.LINES[1])
    axes.axvline(plan.totals.patients, label="This cohort", **kit.LINES[2])
    axes.axhline(POWER, color="0.75", linewidth=0.8, zorder=0)
    axes.set_xlim(left=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(frameon=False, loc="outside upper center", ncols=3)
    return figure


def _percentage(power: float) -> str:
    return "over 99%" if power > 0.99 else f"{power:.0%}"


def _detectable(effect: float) -> str:
    return f"over {np.exp(LARGEST_EFFECT):.0f}" if effect > LARGEST_EFFECT else as_ratio(effect)
