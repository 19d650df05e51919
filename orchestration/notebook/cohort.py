"""One cohort's results, and its model. Each is read from the store when it is asked for."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from oncostrata._support.errors import listed, refuse, suggest
from oncostrata.assets.engine.declaration import REPORT
from oncostrata.assets.engine.freshness import State
from oncostrata.assets.graph import ASSETS
from oncostrata.model.card import ModelCard
from oncostrata.model.locked import doubts
from oncostrata.model.packed import File
from oncostrata.operations import new_patients, promotion
from oncostrata.operations.export import export_table
from oncostrata.operations.scoring import write_pack
from oncostrata.operations.tables import stored_partition, stored_table, stored_tables
from oncostrata.orchestration.cli.options import open_study, say
from oncostrata.orchestration.notebook.showing import ShownFigure, ShownReport, showing_progress
from oncostrata.resources.lineage.chain import REPORTS
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy


@dataclass(frozen=True)
class StudyCohort:
    """What ``study[name]`` gives. A result that is out of date comes with a warning."""

    folder: Path
    name: str

    @property
    def metrics(self) -> pd.DataFrame:
        return self.table(REPORTS, "metrics")

    @property
    def verdicts(self) -> pd.DataFrame:
        return self.table(REPORTS, "verdicts")

    @property
    def tables(self) -> pd.DataFrame:
        """Every stored table's asset, name and number of rows."""
        return stored_tables(self._opened()[1], self.name)

    def table(self, asset: str, table: str | None = None) -> pd.DataFrame:
        """An asset's main table, or its named one. A table's name is enough if only one asset has it."""
        if table is None and asset not in ASSETS:
            tables, table = self.tables, asset
            owners = list(tables["asset"][tables["table"] == table])
            if len(owners) > 1:
                raise refuse(f"{listed(owners)} each have a table {table!r}", f"Write table({owners[0]!r}, {table!r})")
            if not owners:
                raise refuse(f"There is no asset or table {table!r}", suggest(table, [*ASSETS, *tables["table"]]))
            asset = owners[0]
        stored = stored_table(*self._opened(), asset, self.name, table)
        self._warn_unless_current(asset, stored.state)
        return stored.frame

    def export(self, asset: str, output: File, *, table: str | None = None) -> None:
        """Write a table as `oncostrata export` does."""
        self._warn_unless_current(
            asset, export_table(*self._opened(), asset, self.name, _path(output), table=table).state
        )

    @property
    def report(self) -> ShownReport:
        """A notebook shows it. It also has the file's ``path``, and its ``html``."""
        partition, state = stored_partition(*self._opened(), REPORTS, self.name)
        self._warn_unless_current(REPORTS, state)
        path = partition.attachment(REPORT)
        assert path is not None
        return ShownReport(self.name, path, path.read_text(encoding="utf-8"))

    def figure(self, number: int = 1) -> ShownFigure:
        """The current report's figure of that number. A notebook shows it. It also has matplotlib's ``figure``, and the
        ``table`` of its values."""
        from oncostrata.operations.report_figures import current_exhibits

        figures = [each for each in current_exhibits(*self._opened(), self.name).values() if each.figure]
        if not 1 <= number <= len(figures):
            raise refuse(f"The report has no figure {number}", f"It has {len(figures)}, counted from 1")
        chosen = figures[number - 1]
        assert chosen.figure is not None
        return ShownFigure(chosen.caption, chosen.figure, chosen.table)

    def promote(
        self, version: str | None = None, *, reason: str = "", who: str = "", unvalidated: bool = False
    ) -> None:
        """Put the newest model in use, or the named version, as `oncostrata promote` does."""
        say(promotion.promote(*self._opened(), self.name, version, reason=reason, who=who, unvalidated=unvalidated))

    @property
    def model(self) -> "StudyModel":
        """The promoted model, or else the newest. A validator gives its training cohort's, for data like its own."""
        return StudyModel(self, new_patients.version_in_use(*self._opened(), self.name))

    def _opened(self) -> tuple[LoadedStudy, Store]:
        return open_study(self.folder, needs_cohorts=False)

    def _warn_unless_current(self, asset: str, state: State) -> None:
        if not state.current:
            warnings.warn(f"{asset} of cohort {self.name!r} is {state}", stacklevel=3)


@dataclass(frozen=True)
class StudyModel:
    """One version of a cohort's locked model."""

    cohort: StudyCohort
    version: str

    def score(
        self,
        data: Any,
        *,
        clinical: Any = None,
        layers: Mapping[str, Any] | None = None,
        sample_sheet: Any = None,
        test_dye: str | None = None,
        pages: File | None = None,
    ) -> pd.DataFrame:
        """What `oncostrata predict` writes for these patients. Data frames and AnnData may stand for its files."""
        with showing_progress():
            scores = new_patients.predict(
                *self.cohort._opened(),
                self.cohort.name,
                data,
                clinical=clinical,
                version=self.version,
                test_dye=test_dye,
                sample_sheet=sample_sheet,
                layers=layers,
                pages=None if pages is None else _path(pages),
            )
        for doubt in doubts(scores):
            say(f"Warning: {doubt}", error=True)
        return scores

    def pack(self, output: File) -> ModelCard:
        """Write the file that `oncostrata.load_model` opens, as `oncostrata pack` does."""
        return write_pack(*self.cohort._opened(), self.cohort.name, _path(output), version=self.version)


def _path(file: File) -> Path:
    return Path(file).expanduser()
