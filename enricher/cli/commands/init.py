from pathlib import Path

import click


@click.command()
@click.argument("path", type=click.Path(dir_okay=False, path_type=Path), default="config.toml")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def init(path: Path, force: bool) -> None:
    """Write a starting configuration, with every setting explained.

    PATH is config.toml unless given.
    """
    from enricher.config.template import starting_configuration

    text = starting_configuration()
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        # Written in place, so that a replaced file keeps its owner and permissions.
        with path.open("w" if force else "x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise click.ClickException(f"{path} exists already. --force replaces it.") from None
    click.echo(f"Wrote {path}. Edit it, then check it with `enricher --config {path} doctor`.", err=True)
