import pickle

from oncostrata._support.settings import Affects, keys_marked
from oncostrata.assets.graph import ASSETS
from oncostrata.study import plugins
from oncostrata.study.settings.clinical import EventSpec
from oncostrata.study.settings.cohort import CohortFile
from oncostrata.study.settings.data import NAMES_GENES, DataSpec


def assets_of(field):
    return {asset for marker in field.metadata if isinstance(marker, Affects) for asset in marker.assets}


def test_settings_name_only_assets_that_exist():
    models = [DataSpec, EventSpec, *(spec.settings for spec in plugins.ANALYSES.values())]
    named = {asset for model in models for field in model.model_fields.values() for asset in assets_of(field)}
    assert "cross_validation" in named
    assert named <= set(ASSETS)


def test_each_shared_key_of_data_says_what_it_affects():
    own = {key for assay in plugins.ASSAYS.values() for key in assay.keys.model_fields}
    silent = {key for key, field in DataSpec.model_fields.items() if not assets_of(field)}
    # The files that these two name are listed and hashed instead.
    assert silent - own - keys_marked(DataSpec, NAMES_GENES) == {"file", "files"}


def test_settings_can_be_sent_to_another_process():
    clinical = {"file": "sheet.csv", "sample": "id", "label": {"column": "class", "positive": "a", "negative": "b"}}
    written = {"data": {"kind": "counts", "file": "counts.csv"}, "clinical": clinical, "train": {"response": {}}}
    spec = CohortFile.model_validate(written)
    assert pickle.loads(pickle.dumps(spec)) == spec
