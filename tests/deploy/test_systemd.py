import re
import subprocess
import sys
from pathlib import Path

import pytest

from enricher.config.file import read_config
from tests.deploy.units import ROOT, SERVICES, settings


def analyse(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


@pytest.mark.needs("systemd-analyze")
def test_systemd_finds_no_fault_in_the_units(tmp_path):
    units = [tmp_path / name for name in (*SERVICES, "enricher-train.timer")]
    for unit in units:  # the program must exist
        unit.write_text((ROOT / "systemd" / unit.name).read_text().replace("/opt/enricher", sys.prefix))
    result = analyse("verify", *units)
    assert result.returncode == 0
    assert "enricher" not in result.stderr  # an unknown setting is only warned of


@pytest.mark.needs("systemd-analyze")
@pytest.mark.parametrize("service", SERVICES)
def test_exposure_is_two_or_lower(service):
    report = analyse("security", "--offline=true", ROOT / "systemd" / service).stdout
    assert float(re.search(r"Overall exposure level for \S+ (\d+\.\d)", report)[1]) <= 2.0


def test_both_services_have_the_same_sandbox():
    daemon, training = ((ROOT / "systemd" / name).read_text().partition("\nUser=")[2] for name in SERVICES)
    assert "ProtectSystem=strict" in training
    assert daemon.startswith(training)


def test_commands_typed_by_root_get_the_environment_of_the_services():
    script = (ROOT / "systemd" / "enricher.sh").read_text()
    exported = re.findall(r"\w+=\S+", " ".join(re.findall(r"(?m)^export (.*)", script)))
    assert sorted(exported) == sorted(" ".join(settings("enricher.service", "Environment")).split())


def test_the_servers_configuration_writes_only_where_the_services_may():
    config = read_config(ROOT / "systemd" / "config.toml")
    [folder] = settings("enricher.service", "StateDirectory")
    for path in (config.state, config.staging.path, config.export.folder):
        assert path.is_relative_to(Path("/var/lib", folder))
