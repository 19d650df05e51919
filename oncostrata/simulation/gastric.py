"""A simulated array CGH study of early against late gastric cancer, in the manner of Kim 2011.

The print layout and the planted regions depend on the number of clones alone. Another seed and id prefix therefore
give new patients on the same array: a validation cohort.
"""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from oncostrata._support.errors import refuse
from oncostrata.simulation.genepix import print_layout, scan_array, write_gpr

__all__ = ["simulate_gastric", "write_gastric_cohort"]

_STRETCHES = 80
"""The genome is cut into this many equal stretches, and a stretch is gained or lost whole."""
_PLANTED = (
    *[("late", 0.03, 0.90)] * 5,
    *[("early", 0.85, 0.03)] * 2,
    *[("both", 0.45, 0.45)] * 2,
)
"""Each planted region: the stage that it marks, and its frequency in early and in late tumours. The contrast is far
stronger than in real tumours, so that a few dozen patients show it."""
_PASSENGER_FREQUENCY = 0.03
_LATE_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class GastricTruth:
    matrix: pd.DataFrame
    """Clones x samples: each tumour's log2 ratios, with biological noise, before any artefact of the array."""
    labels: pd.Series
    """By sample: True for a late stage."""
    planted: pd.DataFrame
    """By clone, for the planted regions: `region`, `marks` (late, early or both) and `direction` (+1 gain, -1 loss)."""
    clinical: pd.DataFrame
    """The sheet: `Patient`, `Stage`, `Age`, `Sex`."""


def simulate_gastric(*, patients: int = 40, clones: int = 2000, seed: int = 0, prefix: str = "GC") -> GastricTruth:
    """The patients and their true copy numbers, with no file written.

    Parameters
    ----------
    patients, clones, seed : int
    prefix : str
        How the patients' ids start.

    Returns
    -------
    GastricTruth
        The ``matrix`` (clones x samples), the ``labels``, the ``planted`` regions and the ``clinical`` sheet.

    Examples
    --------
    >>> simulate_gastric(patients=10, clones=100).matrix.shape
    (100, 10)
    """
    if patients < 1 or clones < _STRETCHES:
        raise refuse(f"The simulation needs at least 1 patient and {_STRETCHES} clones")
    random = np.random.default_rng([seed, 0])
    samples = pd.Index([f"{prefix}{number:03}" for number in range(1, patients + 1)], name="sample")
    features = pd.Index([f"clone{number:05}" for number in range(1, clones + 1)], name="feature")
    late = random.permutation(patients) < round(_LATE_SHARE * patients)

    stretch_of_clone = np.arange(clones) * _STRETCHES // clones
    stretches = np.linspace(3, _STRETCHES - 4, len(_PLANTED)).astype(int)
    frequencies = np.full((_STRETCHES, patients), _PASSENGER_FREQUENCY)
    directions = random.choice([-1, 1], (_STRETCHES, patients))
    regions = []
    for region, (stretch, (marks, in_early, in_late)) in enumerate(zip(stretches, _PLANTED, strict=True), 1):
        frequencies[stretch] = np.where(late, in_late, in_early)
        directions[stretch] = direction = 1 if region % 2 else -1
        members = features[stretch_of_clone == stretch]
        regions.append(pd.DataFrame({"region": region, "marks": marks, "direction": direction}, index=members))
    altered = random.random(frequencies.shape) < frequencies
    shifts = altered * directions * random.uniform(0.5, 0.9, frequencies.shape)
    ratios = shifts[stretch_of_clone] + random.normal(0, 0.07, (clones, patients))

    clinical = pd.DataFrame(
        {
            "Patient": samples,
            "Stage": np.where(late, random.choice(["III", "IV"], patients), random.choice(["I", "II"], patients)),
            "Age": random.normal(63, 9, patients).clip(30, 88).round().astype(int),
            "Sex": random.choice(["Male", "Female"], patients, p=[0.65, 0.35]),
        }
    )
    matrix = pd.DataFrame(ratios, index=features, columns=list(samples))
    return GastricTruth(matrix, pd.Series(late, index=samples, name="label"), pd.concat(regions), clinical)


def write_gastric_cohort(
    folder: Path,
    *,
    patients: int = 40,
    clones: int = 2000,
    seed: int = 0,
    prefix: str = "GC",
    validates: str | None = None,
    dye_swaps: bool = False,
    settings: dict[str, object] | None = None,
) -> GastricTruth:
    """Write ``gpr/<sample>.gpr``, ``clinical.csv`` and ``cohort.yaml``.

    Parameters
    ----------
    folder : Path
    patients, clones, seed, prefix
        As for `simulate_gastric`.
    validates, settings : str, dict, optional
        The cohort trains the two-stage classifier with ``settings``, unless it ``validates`` another.
    dye_swaps : bool
        Every second tumour is in Cy3, and the sheet's `Dye` column says so.

    Returns
    -------
    GastricTruth

    Examples
    --------
    >>> truth = write_gastric_cohort(Path("gastric"), patients=4, clones=100)
    >>> len(list(Path("gastric/gpr").iterdir()))
    4
    """
    truth = simulate_gastric(patients=patients, clones=clones, seed=seed, prefix=prefix)
    layout = print_layout(truth.matrix.index)
    dyes = ["Cy3" if dye_swaps and position % 2 else "Cy5" for position in range(patients)]
    (folder / "gpr").mkdir(parents=True, exist_ok=True)
    for position, (sample, dye) in enumerate(zip(truth.matrix, dyes, strict=True)):
        random = np.random.default_rng([seed, 1, position])
        spots = scan_array(layout, truth.matrix[sample] * (1 if dye == "Cy5" else -1), random)
        write_gpr(folder / "gpr" / f"{sample}.gpr", spots, scanned=date(2010, 3, 1) + timedelta(weeks=position // 8))

    sheet = truth.clinical.assign(Dye=dyes) if dye_swaps else truth.clinical
    sheet.to_csv(folder / "clinical.csv", index=False, lineterminator="\n")
    cohort = {
        "description": "Simulated array CGH of gastric tumours, with alterations planted by stage.",
        "simulated": True,
        "data": {"kind": "two_colour", "files": "gpr/*.gpr", "test_dye": {"column": "Dye"} if dye_swaps else "Cy5"},
        "clinical": {
            "file": "clinical.csv",
            "sample": "Patient",
            "label": {"column": "Stage", "positive": ["III", "IV"], "negative": ["I", "II"]},
            "covariates": {
                "age": {"column": "Age"},
                "sex": {"column": "Sex", "levels": {"female": ["Female"], "male": ["Male"]}},
            },
        },
        **({"validates": validates} if validates else {"train": {"two_stage": settings or {}}}),
    }
    (folder / "cohort.yaml").write_text(yaml.safe_dump(cohort, sort_keys=False), encoding="utf-8")
    return truth
