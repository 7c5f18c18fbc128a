"""The `enricher` command. Each module in `commands` is one subcommand, and imports heavy things only when it runs."""

import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from enricher.cli import commands
from enricher.cli.invocation import SOME_SET_ASIDE, Invocation
from enricher.errors import EnricherError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has seen enough
        except (EnricherError, OSError) as error:
            raise click.ClickException(str(error)) from error
        if ctx.obj.records_set_aside:
            click.echo(f"Records set aside: {ctx.obj.records_set_aside}", err=True)
            ctx.exit(SOME_SET_ASIDE)


@click.group(cls=_Commands)
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    envvar="ENRICHER_CONFIG",
    show_envvar=True,
    help="The configuration file.",
)
@click.version_option(package_name="enricher")
@click.pass_context
def main(ctx: click.Context, config: Path | None) -> None:
    """Propose subject headings and class marks for a library's books."""
    ctx.obj = Invocation(config)
