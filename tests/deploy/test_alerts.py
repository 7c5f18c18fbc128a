import re
import subprocess

import pytest

from tests.deploy.units import ROOT

FOLDER = ROOT / "deploy" / "prometheus"


@pytest.mark.needs("promtool")
@pytest.mark.parametrize("command", ["check config prometheus.yml", "test rules enricher.rules.test.yml"])
def test_promtool_passes(command):
    result = subprocess.run(["promtool", *command.split()], cwd=FOLDER, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_alert_has_a_case_and_an_entry_in_the_runbook():
    alerts = set(re.findall(r"- alert: (\w+)", (FOLDER / "enricher.rules.yml").read_text()))
    assert alerts
    assert alerts == set(re.findall(r"alertname: (\w+)", (FOLDER / "enricher.rules.test.yml").read_text()))
    assert alerts == set(re.findall(r"(?m)^## (Enricher\w+)", (ROOT / "docs" / "runbook.md").read_text()))
