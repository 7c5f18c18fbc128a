from pathlib import Path

ROOT = Path(__file__).parents[2]
SERVICES = ("enricher.service", "enricher-train.service")


def settings(unit, name):
    """Every value that a unit file gives for a setting."""
    lines = (ROOT / "systemd" / unit).read_text().splitlines()
    return [line.partition("=")[2] for line in lines if line.startswith(f"{name}=")]
