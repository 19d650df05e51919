"""Small studies written for a test."""

from textwrap import dedent

import pytest

from oncostrata._support.errors import InputError
from oncostrata.study.folder import load_study

MATRIX = "data: {kind: matrix, file: matrix.csv}\n"
CELS = "data: {kind: affymetrix, files: 'cel/**/*', layout: chip.cdf}\n"
SURVIVAL = "time: {column: time, unit: years}, event: {column: status, event: [Dead], censored: [Alive]}"
ARM = "treatment: {column: arm, treated: [ACT], control: [OBS]}"
LABEL = "label: {column: stage, positive: [II], negative: [I]}"


def clinical(*keys, file="sheet.csv"):
    return f"clinical: {{{', '.join([f'file: {file}', 'sample: id', *keys])}}}\n"


def matrix(*samples):
    """Three features, each with a value of its own for every sample."""
    rows = (
        ",".join([f"gene{row}", *(f"{5 + row + column / 100}" for column in range(len(samples)))]) for row in range(3)
    )
    return "\n".join([",".join(["feature", *samples]), *rows]) + "\n"


def write_cohort(study, text, files=None, name="trial"):
    folder = study / "cohorts" / name
    for file, content in {"cohort.yaml": dedent(text), **(files or {})}.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(content if isinstance(content, bytes) else content.encode())


def cohort(study, text, files=None, name="trial"):
    write_cohort(study, text, files, name)
    return load_study(study).cohort(name)


def refusal(function, *arguments, **keywords):
    """The message with which a call is refused."""
    with pytest.raises(InputError) as caught:
        function(*arguments, **keywords)
    return str(caught.value)


def reasons(result):
    return dict(zip(result.exclusions["sample"], result.exclusions["reason"], strict=True))
