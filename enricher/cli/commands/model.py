import click

from enricher.cli.invocation import Invocation
from enricher.errors import ModelError


@click.group()
def model() -> None:
    """The daemon's models."""


@model.command("list")
@click.pass_obj
def list_models(invocation: Invocation) -> None:
    """List the kept models, newest first. A star marks the current one."""
    from enricher.model.model import Model
    from enricher.training.history import History, version_of

    history = History(invocation.required_config().current_model)
    current = history.current()
    for folder in reversed(history.kept()):
        try:
            kept = Model.load(folder)
            facts = f"{kept.trained_at}  {kept.default_scorer}  {', '.join(kept.vocabularies)}"
        except ModelError as error:
            facts = str(error)
        click.echo(f"{'*' if folder == current else ' '} {version_of(folder)}  {facts}")
    if current is None and history.link.exists():
        click.echo(f"* {history.link.resolve()}")
    elif current is None:
        click.echo("There is no current model. `enricher train` makes one.", err=True)


@model.command()
@click.argument("version", required=False)
@click.pass_obj
def rollback(invocation: Invocation, version: str | None) -> None:
    """Go back to the model before the current one, or to VERSION. The daemon follows without a restart."""
    from enricher.training.history import History

    history = History(invocation.required_config().current_model)
    with history.locked():
        restored = history.roll_back(version)
    click.echo(f"Model {restored.version}, trained {restored.trained_at}, is now the current one.", err=True)
