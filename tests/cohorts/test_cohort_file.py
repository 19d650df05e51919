import json
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from oncostrata._support.errors import InputError
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from oncostrata.study.folder import load_study, require_cohort_name
from oncostrata.study.settings.cohort import CohortFile, json_schema
from oncostrata.study.settings.study import StudyFile
from tests.cohorts.studies import ARM, CELS, LABEL, MATRIX, SURVIVAL, clinical, cohort, refusal, write_cohort

DOCS = Path(__file__).parents[2] / "docs"
FULL = """\
design: randomised
simulated: yes
data:
  kind: two_colour
  files: scans/*.gpr
  test_dye: {column: Dye}
  loess_span: 0.4
  replicates: [[007, 008]]
clinical:
  file: clinical.csv
  sample: id
  time: {column: OS Time, unit: years}
  event: {column: Dead, event: [Yes, 01], censored: No}
  treatment: {column: Arm, treated: [on], control: [off, 1.10]}
  covariates:
    age: {column: Age}
    stage: {column: Stage, levels: {2: [II, 2A], 1: I}}
    sex: {column: Sex, levels: [M, F]}
  missing: [null, ~, .]
  only:
exclude: [1E5, 010]
train:
  treatment_benefit:
"""
STAGE = "covariates: {stage: {column: stage, levels: [I, II]}}"
TRAINING = MATRIX + clinical(SURVIVAL, ARM, STAGE) + "design: randomised\ntrain: {treatment_benefit: {}}"


def test_scalars_stay_text_where_they_are_codes(tmp_path):
    spec = cohort(tmp_path, FULL).spec
    assert spec.clinical.event.classes == {"event": ("Yes", "01"), "censored": ("No",)}
    assert spec.clinical.treatment.classes == {"treated": ("on",), "control": ("off", "1.10")}
    assert spec.clinical.missing == ("null", "~", ".")
    assert list(spec.clinical.covariates["stage"].levels.items()) == [("2", ("II", "2A")), ("1", ("I",))]
    assert spec.clinical.covariates["sex"].levels == {"M": ("M",), "F": ("F",)}
    assert list(spec.exclude) == ["1E5", "010"]
    assert (spec.simulated, spec.data.loess_span, spec.data.replicates) == (True, 0.4, (("007", "008"),))


def test_a_bare_analysis_means_its_defaults(tmp_path):
    assert cohort(tmp_path, FULL).spec.train.analyses == {"treatment_benefit": TreatmentBenefitSettings()}


def test_what_is_measured_follows_the_kind(tmp_path):
    assert cohort(tmp_path, FULL).spec.data.measures == "copy_number"
    assert cohort(tmp_path, FULL.replace("loess_span: 0.4", "measures: expression")).spec.data.measures == "expression"
    assert cohort(tmp_path, CELS).spec.data.measures == "expression"


@pytest.mark.parametrize("text", [FULL, MATRIX, CELS, TRAINING])
def test_a_spec_survives_json_and_yaml(tmp_path, text):
    spec = cohort(tmp_path, text).spec
    dumped = json.loads(json.dumps(spec.model_dump(mode="json")))
    assert CohortFile.model_validate(dumped) == spec
    assert cohort(tmp_path, yaml.safe_dump(dumped)).spec == spec


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows(tmp_path, encoding):
    text = FULL.replace("Age", "Durée")
    saved = {"cohort.yaml": text.replace("\n", "\r\n").encode(encoding)}
    assert cohort(tmp_path, "", saved).spec == cohort(tmp_path, text).spec


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("  sample: id", "  sampel: id", "line 11, clinical.sampel: Unknown key 'sampel'. Did you mean 'sample'?"),
        ("{column: Age}", "{colum: Age}", "line 16, clinical.covariates.age.colum: Unknown key 'colum'. Did you mean"),
        ("  treatment_benefit:", "  treatment_benefit: {fold: 5}", "Did you mean 'folds'?"),
        ("  treatment_benefit:", "  treatment_benefit: {folds: 1}", "Found '1'. Expected 'loo' or a value greater"),
        ("  only:", "only: {a: b}", "line 20, only: Unknown key 'only'. It belongs under clinical"),
        ("  only:", "  sample: other", "line 20, clinical.sample: The key 'sample' is repeated from line 11"),
        ("  sample: id", "  sample:", "line 11, clinical.sample: The key 'sample' is missing or has no value"),
        ("randomised", "randomized", "line 1, design: Found 'randomized'. Expected 'randomised' or 'observational'"),
        ("design: randomised\n", "", "needs to know how treatment was assigned"),
        ("0.4", "0,4", "line 7, data.loess_span: Found '0,4'. Expected a number"),
        ("censored: No", "censored: [YES]", "line 13, clinical.event.censored: The code 'YES' is listed under both"),
        ("1: I}", "1: 2a}", "The code '2a' is listed under both '2' and '1'"),
        ("    age:", "    event:", "line 16, clinical.covariates.event: The clinical table has its own 'event'"),
        ("unit: years", "start: Surgery", "'start' does not go with 'column'"),
        ("  time: {column: OS Time, unit: years}\n", "", "An event needs a follow-up 'time'"),
        ("  treatment_benefit:", "  two_stage:", "two_stage needs clinical.label"),
        ("simulated: yes", "validates: other", "line 2, validates: A cohort cannot both train and validate"),
        ("  test_dye: {column: Dye}\n", "", "Kind two_colour needs 'test_dye'"),
        ("loess_span: 0.4", "scale: linear", "line 7, data.scale: 'scale' is for kind matrix, not two_colour"),
        ("scans/*.gpr", "*.gpr", "Put a value that starts with * in quotes"),
        ("  kind", "\tkind", "Indent with spaces"),
        ("[1E5, 010]", "[1E5, 010", "line 21: This is not valid YAML"),
        ("[1E5, 010]", "[" * 50 + "]" * 50, "nesting is deeper"),
        ("simulated: yes", "---", "several YAML documents"),
        (FULL, "", "The key 'data' is missing"),
        (FULL, "some words", "Expected a section"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_one_problem_with_its_place(tmp_path, old, new, expected):
    write_cohort(tmp_path, FULL.replace(old, new))
    [problem] = load_study(tmp_path).problems
    assert expected in str(problem)
    assert problem.file.name == "cohort.yaml"


def test_all_mistakes_come_at_once(tmp_path):
    write_cohort(tmp_path, FULL.replace("randomised", "trial").replace("years", "eons").replace("kind", "knd"))
    places = {problem.place for problem in load_study(tmp_path).problems}
    assert places == {"line 1, design", "line 4, data.knd", "line 12, clinical.time.unit"}


@given(
    st.lists(st.tuples(st.integers(0, len(FULL)), st.integers(0, 12), st.text("[]{}:,-*&!|? \n\t\0'a1", max_size=3)))
)
def test_a_damaged_file_gives_only_our_own_errors(tmp_path_factory, edits):
    text = FULL
    for start, length, inserted in edits[:3]:
        text = text[:start] + inserted + text[start + length :]
    folder = tmp_path_factory.mktemp("damaged")
    with suppress(InputError):
        cohort(folder, text)
    assert all(problem.file and problem.cause for problem in load_study(folder).problems)


def test_a_broken_cohort_fails_alone(tmp_path):
    write_cohort(tmp_path, TRAINING, name="sound")
    write_cohort(tmp_path, "data: [", name="broken")
    write_cohort(tmp_path, MATRIX, name="bad name")
    (tmp_path / "cohorts/misnamed").mkdir()
    (tmp_path / "cohorts/misnamed/cohort.yml").write_text(MATRIX)
    study = load_study(tmp_path)
    assert study.names == ["broken", "misnamed", "sound"]
    assert study.cohort("sound").training == "sound"
    assert "not valid YAML" in refusal(study.cohort, "broken")
    assert "has no cohort.yaml" in refusal(study.cohort, "misnamed")
    assert "Did you mean 'sound'?" in refusal(study.cohort, "suond")
    assert len(study.problems) == 3


@pytest.mark.parametrize("name", ["..", "../x", "a/b", "a\\b", "/etc", "a..b", "a|b", "a=b", "", "a.", "a\n", "x" * 65])
def test_a_name_cannot_leave_the_store(name):
    assert "cannot be a cohort's name" in refusal(require_cohort_name, name)


def test_validators(tmp_path):
    write_cohort(tmp_path, TRAINING, name="GSE1.a_b-2")
    validator = cohort(tmp_path, TRAINING.replace("train: {treatment_benefit: {}}", "validates: GSE1.a_b-2"))
    assert validator.training == "GSE1.a_b-2"
    assert load_study(tmp_path).validators("GSE1.a_b-2") == ["trial"]


@pytest.mark.parametrize(
    ("target", "keys", "expected"),
    [
        (
            "frist",
            [SURVIVAL, ARM, STAGE],
            "line 4, validates: There is no training cohort 'frist'. Did you mean 'first'?",
        ),
        ("trial", [SURVIVAL, ARM, STAGE], "The cohort 'trial' trains nothing"),
        ("broken", [SURVIVAL, ARM, STAGE], "The cohort file of 'broken' has problems"),
        ("first", [SURVIVAL, LABEL, STAGE], "treatment_benefit needs clinical.treatment"),
        ("first", [SURVIVAL, ARM], "uses the covariate 'stage' with the levels I, II"),
        ("first", [SURVIVAL, ARM, "covariates: {stage: {column: s}}"], "uses the covariate 'stage' with the levels"),
    ],
)
def test_a_validator_must_fit_its_training_cohort(tmp_path, target, keys, expected):
    write_cohort(tmp_path, TRAINING, name="first")
    write_cohort(tmp_path, "data: 1", name="broken")
    text = MATRIX + clinical(*keys) + f"design: observational\nvalidates: {target}"
    assert expected in refusal(cohort, tmp_path, text)
    assert load_study(tmp_path).validators(target) == []


def test_data_files(tmp_path):
    study = tmp_path / "study [1]"
    files = dict.fromkeys(["b.CEL", "a.CEL", "._a.CEL", "chip.cdf", "more/c [2].CEL"], "")
    text = "data: {kind: affymetrix, files: ['*', ./a.CEL, 'more/c [2].CEL'], layout: chip.cdf}"
    assert [path.name for path in cohort(study, text, files).data_files()] == ["a.CEL", "b.CEL", "c [2].CEL"]
    message = refusal(cohort(study, text.replace("'*'", "'*.cel', more")).data_files)
    assert "No file matches '*.cel'" in message
    assert "write more/*" in message


def test_study_settings(tmp_path):
    assert load_study(tmp_path).settings == StudyFile()
    assert "oncostrata init" in str(load_study(tmp_path).problems[0])
    (tmp_path / "study.yaml").write_text(
        "schedule: 0,30 */2 1-15 * mon-fri\nseed: 7\ncompute:\n  threads: 2\ndatabase:\n"
    )
    settings = load_study(tmp_path).settings
    assert (settings.schedule, settings.seed, settings.compute.threads) == ("0,30 */2 1-15 * mon-fri", 7, 2)
    assert StudyFile.model_validate(settings.model_dump(mode="json")) == settings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("schedule: nightly", "line 1, schedule: 'nightly' is not a cron schedule"),
        ("schedule: 0 25 * * *", "'25' is no hour"),
        ("schedule: '*/0 * * * *'", "'*/0' is no minute"),
        ("schedule: 0 0 31 feb *", "never comes round"),
        ("schedule: */5 * * * *", "starts with * in quotes"),
        ("timezone: Mars/Olympus", "no time zone"),
        ("seed: -1", "greater than or equal to 0"),
        ("compute: {thread: 2}", "Did you mean 'threads'?"),
        ("database: {url_env: 'postgresql://me:secret@db/x'}", "not the name of an environment variable"),
    ],
)
def test_mistakes_in_study_settings(tmp_path, text, expected):
    (tmp_path / "study.yaml").write_text(text)
    message = refusal(load_study, tmp_path)
    assert expected in message
    assert "secret" not in message


def test_loading_a_study_imports_no_numerical_library():
    script = "import sys, oncostrata.study.folder; sys.exit(bool({'numpy', 'pandas'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_the_published_schema_is_current():
    published = json.loads((DOCS / "cohort.schema.json").read_text())
    assert published == json_schema(), "Run: oncostrata check --schema > docs/cohort.schema.json"


def test_the_manual_has_every_key():
    documented = set(re.findall(r"`(?:\w+\.)*(\w+)`", (DOCS / "reference/cohort-file.md").read_text()))
    for schema in (json_schema(), StudyFile.model_json_schema()):
        for section in (schema, *schema["$defs"].values()):
            assert set(section["properties"]) - documented == set()
