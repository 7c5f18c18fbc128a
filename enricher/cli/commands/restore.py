from pathlib import Path

import click

from enricher.cli.invocation import FILE, Invocation


@click.command()
@click.argument("file", type=FILE)
@click.pass_obj
def restore(invocation: Invocation, file: Path) -> None:
    """Put the backup FILE in the store's place. Stop the daemon first; its next cycle rebuilds every output."""
    from enricher.daemon.ownership import state_locked
    from enricher.store import backup

    config = invocation.required_config()
    with state_locked(config):
        former = backup.restore(file, config.store_path)
    click.echo(
        f"The store is restored from {file}." + (f" The former one is kept as {former}." if former else ""), err=True
    )
