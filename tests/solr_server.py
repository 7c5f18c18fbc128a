"""One real Solr for the whole suite.

ENRICHER_TEST_SOLR picks another than the usual one: a version, then `cloud` or `secure` or both.
"""

import os

import pytest

from enricher.solr.local import CORES, VERSION
from tests.solr.servers import SuiteSolr


@pytest.fixture(scope="session")
def solr_server(tmp_path_factory):
    version, *traits = os.environ.get("ENRICHER_TEST_SOLR", VERSION).split()
    with SuiteSolr(tmp_path_factory.mktemp("solr"), version, **dict.fromkeys(traits, True)) as server:
        yield server


@pytest.fixture
def solr(solr_server):
    """The running LocalSolr, with `biblio` and `proposals` empty. A test may stop it and start it again."""
    if not solr_server.process or solr_server.process.poll() is not None:
        solr_server.start()
    for core in CORES:
        solr_server.empty(core)
    return solr_server
