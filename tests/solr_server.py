"""One real Solr for the whole suite."""

import pytest

from enricher.solr.local import CORES, LocalSolr
from enricher.solr.transport import Transport


def update(solr, core, command):
    """Send a JSON update command that the product itself never sends."""
    url = f"{solr.url}/{core}"
    Transport(url, solr.settings()).post(f"{url}/update", json=command)


@pytest.fixture(scope="session")
def solr_server(tmp_path_factory):
    with LocalSolr(tmp_path_factory.mktemp("solr"), brief=True) as server:
        yield server


@pytest.fixture
def solr(solr_server):
    """The running LocalSolr, with `biblio` and `proposals` empty. A test may stop it and start it again."""
    if not solr_server.process or solr_server.process.poll() is not None:
        solr_server.start()
    for core in CORES:
        update(solr_server, core, {"delete": {"query": "*:*"}, "commit": {}})
    return solr_server
