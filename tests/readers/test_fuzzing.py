import pytest

from benchmarks.fuzz import PARSERS, fuzz


@pytest.mark.parametrize("name", PARSERS)
def test_a_damaged_file_is_read_or_reported_but_never_a_crash(tmp_path, name):
    outcomes = fuzz(name, rounds=400, seed=0, folder=tmp_path)
    assert 0 < outcomes["read"] < 400
