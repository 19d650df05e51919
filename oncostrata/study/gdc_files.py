"""The file of a download from the GDC that a cohort reads without naming it."""

from pathlib import PurePosixPath

from oncostrata.study.folder import Cohort

LAST_CONTACT = "days_to_last_follow_up"


def follow_up_name(cohort: Cohort) -> str | None:
    """``follow_up.tsv`` beside the sheet, if it is there and the time is the GDC's last contact."""
    clinical = cohort.spec.clinical
    if not (clinical and clinical.time and (clinical.time.column or "").lower().endswith(LAST_CONTACT)):
        return None
    sheet = PurePosixPath(clinical.file)
    # It may have been saved in another form together with the sheet.
    endings = (".tsv", ".tsv.gz", "".join(sheet.suffixes))
    names = (str(sheet.with_name(f"follow_up{ending}")) for ending in endings)
    return next((name for name in names if cohort.resolve(name).is_file()), None)
