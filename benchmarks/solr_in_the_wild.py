"""Run the Solr tests against other servers than the suite's own: Solr 10, SolrCloud, TLS with a password.

python benchmarks/solr_in_the_wild.py                        # all, one after the other
python benchmarks/solr_in_the_wild.py "10.0.0 cloud secure"  # one
"""

import os
import subprocess
import sys
from pathlib import Path

SERVERS = ("9.10.1 secure", "9.10.1 cloud", "10.0.0", "10.0.0 cloud secure")
TESTS = ("test_reading.py", "test_own_core.py", "test_in_catalogue.py", "test_doctor.py")


def passes(server: str) -> bool:
    print(f"Solr {server}", flush=True)
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", *(f"tests/solr/{name}" for name in TESTS)]
    environment = os.environ | {"ENRICHER_TEST_SOLR": server}
    return subprocess.run(command, cwd=Path(__file__).parents[1], env=environment, check=False).returncode == 0


if __name__ == "__main__":
    results = {server: passes(server) for server in sys.argv[1:] or SERVERS}
    for server, passed in results.items():
        print(f"{server:<24}{'passed' if passed else 'FAILED'}")
    sys.exit(not all(results.values()))
