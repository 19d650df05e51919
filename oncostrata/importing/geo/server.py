"""GEO's file server: its folder layout, and downloads that resume and retry."""

import gzip
import re
import shutil
import tarfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import requests
import urllib3

from oncostrata._support import progress
from oncostrata._support.errors import InputError, refuse
from oncostrata.formats.tables.files import opened
from oncostrata.formats.tables.sheet import MAX_SHEET_BYTES

GEO_URL = "https://ftp.ncbi.nlm.nih.gov/geo"
GENERATED_URL = "https://www.ncbi.nlm.nih.gov/geo"
"""The counts that NCBI generates are not on the file server. A mirror offers both under its one address."""
MAX_DOWNLOAD_BYTES = 1 << 40
RETRY_WAITS = (1, 2, 4, 8, 16)
"""Seconds before each further try. A try that brings new bytes starts the count again."""

_MAX_LISTING_BYTES = 4 << 20
_TIMEOUTS = (20, 120)

Result = TypeVar("Result")


class NotOnServerError(InputError):
    """GEO has no such file or folder."""


class _PassingFaultError(Exception):
    """A fault that another try may not meet."""


_PASSING = (_PassingFaultError, requests.ConnectionError, requests.Timeout, urllib3.exceptions.HTTPError, EOFError)


def folder_of(accession: str) -> str:
    """GEO groups records by thousands: ``series/GSE14nnn/GSE14814``, ``platforms/GPLnnn/GPL96``."""
    kind = {"GSE": "series", "GPL": "platforms"}[accession[:3]]
    return f"{kind}/{accession[:3]}{accession[3:-3]}nnn/{accession}"


class GeoServer:
    """Fetches into ``downloads``, where a complete file is used again and a partial one is resumed."""

    def __init__(self, base_url: str, downloads: Path) -> None:
        self.base_url, self.downloads = base_url.rstrip("/"), downloads

    def series_matrices(self, series: str) -> list[Path]:
        """One file, or one for each platform."""
        folder = f"{folder_of(series)}/matrix/"

        def listing() -> bytes:
            with self._get(folder) as response:
                return response.raw.read(_MAX_LISTING_BYTES, decode_content=True)

        pattern = rf"\b{series}(?:-GPL\d{{1,9}})?_series_matrix\.txt\.gz"
        names = sorted(set(re.findall(pattern, self._persist(listing, folder).decode(errors="replace"))))
        if not names:
            raise refuse(f"GEO lists no series matrix for {series}", "Is it public yet?", file=self._url(folder))
        return [self._download(folder + name) for name in names]

    def raw_archive(self, series: str) -> Path:
        return self.supplementary_file(series, f"{series}_RAW.tar")

    def supplementary_file(self, series: str, name: str) -> Path:
        return self._download(f"{folder_of(series)}/suppl/{name}")

    def generated_counts(self, series: str) -> Path:
        """The raw counts that NCBI computes for most human RNA-seq series, by Entrez id."""
        name = f"{series}_raw_counts_GRCh38.p13_NCBI.tsv.gz"
        site = GeoServer(GENERATED_URL, self.downloads) if self.base_url == GEO_URL else self
        return site._download(f"download/?type=rnaseq_counts&acc={series}&format=file&file={name}", name)

    def annotation(self, platform: str) -> Path:
        """GEO's curated annotation or, for the many platforms without one, the submitter's table."""
        target = self.downloads / f"{platform}.txt.gz"
        if target.exists():
            return target
        try:
            return self._download(f"{folder_of(platform)}/annot/{platform}.annot.gz")
        except NotOnServerError:
            family = f"{folder_of(platform)}/soft/{platform}_family.soft.gz"
            return self._persist(lambda: self._platform_table(family, target), family)

    def _url(self, path: str) -> str:
        return f"{self.base_url}/{path}"

    def _get(self, path: str, headers: dict[str, str] | None = None) -> requests.Response:
        headers = {"Accept-Encoding": "identity", "User-Agent": "oncostrata"} | (headers or {})
        response = requests.get(self._url(path), headers=headers, stream=True, timeout=_TIMEOUTS)
        status = response.status_code
        if status in (200, 206) or (status == 416 and "Range" in headers):
            return response
        response.close()
        # NCBI answers 403, not only 429, to a client that asks too often.
        if status in (403, 408, 429) or status >= 500:
            raise _PassingFaultError(f"status {status}")
        remedy = "Check the accession on GEO's site, and that the series is public and has such files"
        error = refuse(f"The server answers {status} {response.reason}", remedy, file=self._url(path))
        raise NotOnServerError(*error.problems) if status == 404 else error

    def _persist(self, attempt: Callable[[], Result], path: str, fetched: Callable[[], int] = lambda: 0) -> Result:
        failures, most = 0, fetched()
        while True:
            try:
                return attempt()
            except _PASSING as error:
                if fetched() > most:
                    failures, most = 0, fetched()
                if failures == len(RETRY_WAITS):
                    remedy = "Run the command again to resume, or download the files yourself and give them to it"
                    cause = f"The download failed {failures + 1} times ({error})"
                    raise refuse(cause, remedy, file=self._url(path)) from error
            except requests.RequestException as error:
                raise refuse(f"The download failed ({error})", "Check the address", file=self._url(path)) from error
            time.sleep(RETRY_WAITS[failures])
            failures += 1

    def _download(self, path: str, name: str = "") -> Path:
        target = self.downloads / (name or path.rpartition("/")[2])
        if not target.exists():
            part, version = target.with_name(target.name + ".part"), target.with_name(target.name + ".version")
            self._persist(lambda: self._continue(path, part, version), path, lambda: _size(part))
            version.unlink()
            if _is_page(part):
                part.unlink()
                remedy = "A proxy or a login page may be in the way; download the file yourself and give it by name"
                raise refuse("The server sent a web page in place of the file", remedy, file=self._url(path))
            part.replace(target)
        return target

    def _continue(self, path: str, part: Path, version: Path) -> None:
        # With If-Range, a file that changed on the server comes in full instead of being spliced onto the old one.
        known = version.read_text() if version.exists() else ""
        have = _size(part) if known else 0
        with self._get(path, {"Range": f"bytes={have}-", "If-Range": known} if have else None) as response:
            if response.status_code == 200:
                have = 0
            elif not response.headers.get("Content-Range", "").startswith(f"bytes {have}-"):
                part.unlink(missing_ok=True)
                raise _PassingFaultError("the server cannot resume")
            # A server may answer a range with less than was asked for; the file's length then follows the slash.
            header = "Content-Length" if response.status_code == 200 else "Content-Range"
            length = response.headers.get(header, "").rpartition("/")[2]
            total = int(length) if length.isdecimal() else None
            self.downloads.mkdir(parents=True, exist_ok=True)
            _require_within_limit(total or 0, self._url(path))
            require_room((total or have) - have, self.downloads)
            with part.open("ab" if have else "wb") as file, progress.task(f"Downloading {part.stem}", total) as advance:
                if not have:
                    tag = response.headers.get("ETag", "W/")
                    version.write_text(response.headers.get("Last-Modified", "") if tag.startswith("W/") else tag)
                advance(have)
                for chunk in response.raw.stream(1 << 16, decode_content=False):
                    _require_within_limit(file.tell() + len(chunk), self._url(path))
                    file.write(chunk)
                    advance(len(chunk))
        if total is None and not _ends_properly(part):
            raise _PassingFaultError(f"the file breaks off after {_size(part):,} bytes")
        if total is not None and _size(part) != total:
            raise _PassingFaultError(f"{_size(part):,} of {total:,} bytes arrived")

    def _platform_table(self, path: str, target: Path) -> Path:
        """The family file goes on with every sample ever run on the platform, so stop where its own table ends."""
        part, size = target.with_name(target.name + ".part"), 0
        self.downloads.mkdir(parents=True, exist_ok=True)
        with (
            self._get(path) as response,
            gzip.open(part, "wb", compresslevel=1) as file,
            progress.task(f"Downloading {target.name}", None) as advance,
        ):
            lines, line = gzip.GzipFile(fileobj=response.raw), b""
            try:
                while size < MAX_SHEET_BYTES and not line.startswith((b"!platform_table_end", b"^SAMPLE")):
                    if not (line := lines.readline(1 << 20)):
                        break
                    size += file.write(line)
                    advance(len(line))
            except (gzip.BadGzipFile, zlib.error) as error:
                raise _PassingFaultError(f"damaged data: {error}") from error
        if not line.startswith(b"!platform_table_end"):
            part.unlink()
            raise refuse("The platform's record holds no table", "Give annotation as a file", file=self._url(path))
        return part.replace(target)


def _is_page(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(200).lstrip().lower().startswith((b"<!doctype", b"<html"))


def _ends_properly(part: Path) -> bool:
    """Where the server states no length, a dropped connection shows only in the file: gzip and tar mark their ends."""
    if _is_page(part):
        return True
    if part.stem.endswith(".tar"):
        end = bytes(2 * tarfile.BLOCKSIZE)
        with part.open("rb") as file:
            file.seek(max(_size(part) - len(end), 0))
            return file.read() == end
    try:
        with opened(part) as content:
            while content.read(1 << 22):
                pass
    except InputError:
        return False
    return _size(part) > 0


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _require_within_limit(size: int, url: str) -> None:
    if size > MAX_DOWNLOAD_BYTES:
        raise refuse(f"The file is larger than the limit of {MAX_DOWNLOAD_BYTES:,} bytes", file=url)


def require_room(size: int, folder: Path) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        cause = f"{size:,} bytes are needed, and the disk has {free:,} free"
        raise refuse(cause, "Make room, or put the study on another disk", file=folder)
