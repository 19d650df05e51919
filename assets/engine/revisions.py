"""Which changes in the code concern a stored partition."""

from oncostrata.assets.engine.declaration import Asset
from oncostrata.assets.engine.fingerprints import REVISIONS
from oncostrata.resources.records import Manifest
from oncostrata.study import plugins
from oncostrata.study.folder import Cohort, LoadedStudy
from oncostrata.study.specs import Revision


def revisions_for(asset: Asset, study: LoadedStudy, cohort: Cohort) -> dict[str, Revision]:
    """Those of the shared code, of the cohort's assay and of its analyses, by the name that a manifest records."""
    assay, analyses = cohort.spec.data.assay, study.cohort(cohort.training).spec.train.analyses
    owners = {
        "shared": asset.revisions,
        assay.kind: assay.revisions,
        **{name: plugins.ANALYSES[name].revisions for name in analyses},
    }
    return {f"{owner}: {one.name}": one for owner, its in owners.items() for one in its if one.asset == asset.name}


def missed_revision(asset: Asset, study: LoadedStudy, manifest: Manifest) -> Revision | None:
    """The first that came after a partition was computed."""
    known = manifest.settings.get(REVISIONS, ())
    revisions = revisions_for(asset, study, study.cohort(manifest.cohort))
    return next((revision for name, revision in revisions.items() if name not in known), None)
