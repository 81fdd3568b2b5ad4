import hashlib
import re
import subprocess
import sys

import pytest

from forecast.errors import InputError, SourceError
from forecast.io.archives import Archive, fetch_archive, load_archive_catalog, retrieve_archive
from tests.support.server import MockResponse


@pytest.fixture
def archive(server, monkeypatch):
    monkeypatch.delenv("FORECAST_MIRROR", raising=False)
    server.queue_responses(MockResponse(b"polls"))
    return Archive("polls/old.csv", "", "", f"{server.url}/old.csv", hashlib.sha256(b"polls").hexdigest())


def test_is_downloaded_once_and_then_serves_offline(server, archive):
    with pytest.raises(SourceError, match="without --offline"):
        retrieve_archive(archive, offline=True)
    assert [retrieve_archive(archive, offline).read_bytes() for offline in (False, False, True)] == [
        b"polls"
    ] * 3
    assert len(server.requests) == 1


def test_a_corrupt_copy_is_downloaded_again(archive):
    retrieve_archive(archive, offline=False).write_bytes(b"po")
    assert retrieve_archive(archive, offline=False).read_bytes() == b"polls"


def test_a_changed_download_is_refused_and_not_kept(server, archive, tmp_path):
    server.queue_responses(MockResponse(b"other polls"))
    with pytest.raises(SourceError, match="pinned hash"):
        retrieve_archive(archive, offline=False)
    assert not list(tmp_path.rglob("old.csv"))


def test_a_mirror_comes_first_and_is_checked_too(server, archive, tmp_path, monkeypatch):
    mirrored = tmp_path / "mirror" / archive.name
    mirrored.parent.mkdir(parents=True)
    mirrored.write_bytes(b"polls")
    monkeypatch.setenv("FORECAST_MIRROR", str(tmp_path / "mirror"))
    assert retrieve_archive(archive, offline=False) == mirrored
    mirrored.write_bytes(b"other polls")
    with pytest.raises(SourceError, match="pinned hash"):
        retrieve_archive(archive, offline=False)
    assert not server.requests


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(InputError, match=r"did you mean 'polls/2012_economist_all_polls\.csv'"):
        fetch_archive("2012_economist_all_polls.csv", offline=True)


def test_every_archive_is_pinned_to_a_commit_and_has_its_hash(mirror):
    for name, pinned in load_archive_catalog().items():
        assert re.match(r"https://raw\.githubusercontent\.com/[^/]+/[^/]+/[0-9a-f]{40}/\S+$", pinned.url)
        assert fetch_archive(name, offline=True) == mirror / name


def test_a_cached_archive_does_not_import_the_download_libraries(archive):
    retrieve_archive(archive, offline=False)
    program = (
        "import sys; from forecast.io.archives import Archive, retrieve_archive; "
        f"retrieve_archive({archive!r}, False); print({{'pooch', 'requests'}} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
