"""Remakes docs/images/lung-validation.png from this study, once it has been run: ``python figure.py STUDY PNG``."""

import sys
from pathlib import Path

from oncostrata.analyses.prognosis.report import survival_figure
from oncostrata.reports.kit import figure_png
from oncostrata.resources.store import Store


def main(study: Path, image: Path) -> None:
    partition = Store(study / "store").current("validation_reports", "validation")
    if partition is None:
        sys.exit(f"Run `oncostrata run --study {study}` first.")
    figure = survival_figure(partition.table("prognosis_curves"))
    patients = len(partition.table("prognosis"))
    title = f"Lung adenocarcinoma: {patients} patients at two sites that the model never saw"
    figure.axes[0].set_title(f"{title}\nRisk groups from the genes, age, sex and stage", fontsize=10)
    image.write_bytes(figure_png(figure))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
