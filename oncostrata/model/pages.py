"""One printable page for each scored patient."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from markupsafe import Markup

from oncostrata._support.scratch import require_empty_folder
from oncostrata.analyses.base import Tables, reporter
from oncostrata.evaluation.calibration import FAILED
from oncostrata.model.card import ALWAYS, ModelCard
from oncostrata.model.locked import LockedModel, Scored
from oncostrata.reports import kit
from oncostrata.study import plugins

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_DRIVERS, _LONGEST_NAME = 8, 60


def write_pages(model: LockedModel, card: ModelCard, scored: Scored, folder: Path) -> None:
    require_empty_folder(folder, "--pages")
    folder.mkdir(parents=True, exist_ok=True)
    for name, page in _pages(model, card, scored):
        (folder / name).write_text(page, encoding="utf-8")


def _pages(model: LockedModel, card: ModelCard, scored: Scored) -> Iterator[tuple[str, str]]:
    """Each one's file name and HTML. The names are numbered, since ids may differ only in what a name cannot hold."""
    titles = {name: plugins.ANALYSES[name].title for name in model.analyses}
    parts = scored.parts()
    for number, (sample, quality) in enumerate(scored.table[["sample", "quality"]].to_numpy(), 1):
        page = kit.render(
            "patient/page.html",
            sample=sample,
            card=card,
            titles=titles,
            doubts="" if quality == "ok" else quality,
            parts=[
                _part(model, card, scored.analyses, parts, name, sample) | {"title": title}
                for name, title in titles.items()
            ],
            limits=[limit for limit in card.limits if not limit.startswith(ALWAYS)],
        )
        name = re.sub(r"[^\w.-]+", "_", sample, flags=re.ASCII)[:_LONGEST_NAME]
        yield f"{number:0{len(str(len(scored.table)))}}-{name}.html", page


def _part(model: LockedModel, card: ModelCard, scores: Tables, parts: Tables, name: str, sample: str) -> dict[str, Any]:
    predicted, risks = _own(scores, name, sample), card.absolute_risks.get(name, "")
    if not predicted:
        return {"section": Markup("<p>This patient has no score.</p>"), "risks": "", "drivers": None}
    if describe := getattr(reporter(name), "patient_section", None):
        section = describe(model.analyses[name], predicted, model.training.spec)
    else:
        section = kit.table_html(pd.DataFrame([predicted]))
    drivers = _drivers(_own(parts, name, sample))
    return {"section": section, "risks": risks, "failed": risks.startswith(FAILED), "drivers": drivers}


def _own(tables: Tables, name: str, sample: str) -> dict[Any, Any]:
    return tables[name].loc[sample].to_dict() if name in tables and sample in tables[name].index else {}


def _drivers(parts: Mapping[str, float]) -> "Figure | None":
    ordered = pd.Series(parts, dtype=float).sort_values(key=abs, ascending=False)
    if ordered.empty:
        return None
    if len(ordered) > _MOST_DRIVERS:
        ordered = pd.concat(
            [ordered[: _MOST_DRIVERS - 1], pd.Series({"all the rest": ordered[_MOST_DRIVERS - 1 :].sum()})]
        )
    figure = kit.new_figure(6, 0.5 + 0.17 * len(ordered))
    plot, widest = figure.subplots(), 1.1 * ordered.abs().max() or 1
    plot.barh(range(len(ordered)), ordered, color=[kit.LINES[int(value > 0)]["color"] for value in ordered])
    plot.set_yticks(range(len(ordered)), [kit.shortened(name, 50) for name in ordered.index])
    plot.axvline(0, color="0.5", linewidth=0.8)
    plot.set(xlim=(-widest, widest), ylim=(len(ordered) - 0.4, -0.6))
    plot.set_xlabel("Part of the score", fontsize=8)
    plot.tick_params(labelsize=8)
    return figure
