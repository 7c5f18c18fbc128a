from pathlib import Path

import click

from enricher.cli.invocation import Invocation


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.pass_obj
def backup(invocation: Invocation, file: Path) -> None:
    """Copy the store, with every proposal, decision and user, to FILE. The daemon may be running."""
    from enricher.store.backup import back_up

    back_up(invocation.required_config().store_path, file)
    click.echo(f"The store is copied to {file}.", err=True)
