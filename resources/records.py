"""The JSON documents of a store. Each carries the format version and a digest of itself."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from blake3 import blake3
from pydantic import BaseModel, ConfigDict, Field

from oncostrata._support.digests import data_digest
from oncostrata._support.errors import refuse
from oncostrata.resources.disk import write_atomically

FORMAT_VERSION = 1


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _text(data: dict[str, Any]) -> bytes:
    return (json.dumps(data, indent=1, allow_nan=False) + "\n").encode()


_INTACT: set[bytes] = set()
"""The digests of the contents that were found so. The test takes five times as long as the parsing."""
_MOST_REMEMBERED = 10_000


def _is_intact(content: bytes, data: dict[str, Any]) -> bool:
    if (digest := blake3(content).digest()) in _INTACT:
        return True
    body = {key: value for key, value in data.items() if key != "sha256"}
    if not (data.get("sha256") == data_digest(body) and content == _text(data)):
        return False
    if len(_INTACT) >= _MOST_REMEMBERED:
        _INTACT.clear()
    _INTACT.add(digest)
    return True


class Record(BaseModel):
    # A field with an alias is stored under it: stored keys never change, although the names in the code may.
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    format_version: int = FORMAT_VERSION
    created: str = Field(default_factory=now)
    sha256: str = ""
    """The digest of the rest of the document, set when it is written."""

    def write(self, path: Path) -> None:
        data = self.model_dump(mode="json", exclude={"sha256"})
        self.sha256 = data_digest(data)
        write_atomically(path, _text({**data, "sha256": self.sha256}))

    @classmethod
    def read(cls, path: Path) -> Self:
        altered = refuse("This record is missing, or was altered", "Restore it from a backup", file=path)
        try:
            content = path.read_bytes()
            data = json.loads(content)
            newer = data["format_version"] > FORMAT_VERSION
            intact = _is_intact(content, data)
        except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
            raise altered from error
        if newer:
            raise refuse(
                f"This has format version {data['format_version']}, which is newer than this release reads "
                f"(up to {FORMAT_VERSION})",
                "Upgrade Oncostrata",
                file=path,
            )
        if not intact:
            raise altered
        return cls.model_validate(data)


class FileEntry(BaseModel):
    blake3: str
    size: int


class TableEntry(BaseModel):
    files: list[str]
    content: str
    rows: int
    columns: dict[str, str]


class InputVersion(BaseModel):
    """One version of an upstream partition, and the content of each table that was read (None if it had none)."""

    asset: str
    cohort: str
    version: str
    manifest_sha256: str
    tables: dict[str, str | None] = {}
    whole: bool = False
    """Whether every table was read, so that a new one counts as a change too."""


class CheckOutcome(BaseModel):
    passed: bool
    text: str
    tested: bool = True
    """False if the check had nothing to look at. It then raises no alarm, but must not be shown as passed."""

    @property
    def result(self) -> Literal["passed", "failed", "not tested"]:
        if not self.tested:
            return "not tested"
        return "passed" if self.passed else "failed"


class Manifest(Record):
    asset: str
    cohort: str
    version: str
    run_id: str
    code_version: str
    libraries: dict[str, str]
    seed: int
    settings: dict[str, Any]
    sources: dict[str, str]
    """The digest of each source file, by its path from the cohort's folder (or absolute, if it was given so)."""
    inputs: list[InputVersion]
    tables: dict[str, TableEntry]
    """The first is the main table."""
    files: dict[str, FileEntry]
    metadata: dict[str, int | float | str] = Field(
        default={}, validation_alias="figures", serialization_alias="figures"
    )
    checks: dict[str, CheckOutcome] = {}
    empty: str = ""
    """Why the asset does not apply to this cohort."""
    model_cohort: str = ""
    model_version: str = ""


class Failure(Record):
    message: str
    files_signature: str = Field(validation_alias="circumstances", serialization_alias="circumstances")
    """The cohort's files at the time, as a digest: once they change, the failure says nothing of the next run."""
