from collections import Counter
from collections.abc import Iterator

import click

from enricher.cli.checks.finding import Finding
from enricher.cli.invocation import Invocation
from enricher.errors import ConfigError, EnricherError

_COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}
_INDENT = 30


def _findings(invocation: Invocation) -> Iterator[Finding]:
    try:
        config = invocation.required_config()
    except ConfigError as error:
        yield Finding("FAIL", "configuration", str(error), "`enricher init` writes a file that explains every setting.")
        return
    yield Finding("ok", "configuration", str(invocation.config_path))

    from enricher.cli.checks import installation, solr

    checks = {
        "catalogue": solr.check_solr if config.catalogue == "solr" else installation.check_catalogue_folder,
        "folders": installation.check_output_folders,
        "store": installation.check_store,
        "vocabularies": installation.check_vocabularies,
        "model": installation.check_model,
    }
    for subject, check in checks.items():
        try:
            yield from check(config)
        except EnricherError as error:  # its message says what to do
            yield Finding("FAIL", subject, str(error))
        except OSError as error:
            yield Finding("FAIL", subject, str(error), "Run this as the daemon's user, and give that user the file.")


@click.command()
@click.pass_obj
def doctor(invocation: Invocation) -> None:
    """Check the configuration, Solr, the model and the folders, and say how to mend each.

    It changes nothing. Run it as the daemon's user.
    """
    verdicts: Counter[str] = Counter()
    for verdict, subject, seen, mend in _findings(invocation):
        verdicts[verdict] += 1
        text = f"\n{'':{_INDENT}}".join([*seen.splitlines(), *mend.splitlines()])
        click.echo(f"{click.style(f'{verdict:<6}', fg=_COLOURS[verdict])}{subject:<{_INDENT - 7}} {text}")
    click.echo(f"Faults: {verdicts['FAIL']}. Warnings: {verdicts['warn']}.")
    if verdicts["FAIL"]:
        raise SystemExit(1)
