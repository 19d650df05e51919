"""The report's section on genes and coverage: which features were lost, and how much of the model is measured."""

from dataclasses import dataclass

import pandas as pd
from markupsafe import Markup

from oncostrata.reports import kit
from oncostrata.study import plugins

_EXAMPLES = 3
_MOST_ABSENT = 10


@dataclass(frozen=True)
class GeneContent:
    choice: pd.DataFrame | None = None
    """``feature``, ``gene``, ``loss``, and the statistic that features were chosen ``by``."""
    sharing: pd.DataFrame | None = None
    """``cohort``, ``features``, ``shared``: the cohorts under `shared_with`."""
    features: int = 0
    """The rows of the normalised matrix."""
    coverage: pd.DataFrame | None = None
    """A validator's ``analysis``, ``features``, ``absent``, ``coverage`` and ``correlation``."""
    absent: pd.DataFrame | None = None
    """``analysis``, ``feature``, ``share``, the heaviest first."""
    scaled: bool = False
    own_reference: bool = False
    """Whether this is a validator that fitted its own normalisation."""

    @property
    def shortfalls(self) -> list[str]:
        """A sentence for each model of which the cohort lacks a part."""
        rows = [] if self.coverage is None else self.coverage.query("absent > 0").to_dict("records")
        return [
            f"{_title(row['analysis'])}: the cohort lacks {row['absent']:,} of the model's {row['features']:,} "
            f"features, and measures {row['coverage']:.1%} of its weight."
            for row in rows
        ]

    @property
    def methods(self) -> str:
        sentences = []
        if self.own_reference:
            sentences.append("That preprocessing was fitted on this cohort's own samples, without their outcomes.")
        if self.choice is not None:
            sentences.append(
                "Features of several genes or of none were dropped, and one feature stood for each gene: that with the "
                f"highest {self.choice['by'].iloc[0]} or, in a validation cohort that had it, the one used in training."
            )
        if self.sharing is not None:
            others = " and ".join(self.sharing["cohort"])
            sentences.append(f"Training used only the {self.features:,} features also measured in {others}.")
        if self.shortfalls:
            sentences.append("Features of the model that the cohort lacks were set to their training means.")
        return " ".join(sentences)

    def section(self) -> Markup:
        tables = {
            "losses": None if self.choice is None else _losses(self.choice),
            "sharing": None
            if self.sharing is None
            else self.sharing.set_axis(["Cohort", "Here", "Also there"], axis=1),
            "coverage": None if self.coverage is None else _coverage(self.coverage),
            "absent": None if self.absent is None or self.absent.empty else _heaviest(self.absent),
        }
        if all(table is None for table in tables.values()):
            return Markup()
        return kit.render("cohort/genes.html", features=self.features, **tables)


def _title(analysis: str) -> str:
    return plugins.ANALYSES[analysis].title


def _losses(choice: pd.DataFrame) -> pd.DataFrame:
    rows = [("Normalised", len(choice), "")]
    for loss, features in choice[choice["loss"] != ""].groupby("loss")["feature"]:
        rows.append((f"Left out: {loss}", -len(features), ", ".join(features[:_EXAMPLES])))
    rows.append(("Kept, one for each gene", int((choice["loss"] == "").sum()), ""))
    return pd.DataFrame(rows, columns=["Features", "Count", "Examples"])


def _coverage(coverage: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Model": coverage["analysis"].map(_title),
            "Features": coverage["features"],
            "Absent": coverage["absent"],
            "Coverage": coverage["coverage"].map("{:.1%}".format),
            "Correlation with the full score": coverage["correlation"],
        }
    )


def _heaviest(absent: pd.DataFrame) -> pd.DataFrame:
    rows = absent.groupby("analysis").head(_MOST_ABSENT)
    shares = rows["share"].map("{:.2%}".format)
    return pd.DataFrame({"Model": rows["analysis"].map(_title), "Feature": rows["feature"], "Share of weight": shares})
