"""Findings as one HTML file that loads nothing else."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from enricher.atomic import replacing
from enricher.evaluation import tables
from enricher.evaluation.findings import Findings
from enricher.evaluation.plots import plots


def write_report(findings: Findings, path: Path) -> None:
    environment = Environment(
        loader=PackageLoader("enricher.evaluation", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    page = environment.get_template("report.html").render(findings=findings, tables=tables, plots=plots)
    with replacing(path) as draft:
        draft.write_text(page, "utf-8")
