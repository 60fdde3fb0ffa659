"""The command group. Every subcommand comes through the entry-point group `fgws.commands`."""

from importlib.metadata import entry_points
from typing import Any

import click

from fgws_detect.errors import FGWSError

from .terminal import escape


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(entry_points(group="fgws.commands").names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        found = entry_points(group="fgws.commands", name=cmd_name)
        return found[cmd_name].load() if found else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on it
        except (FGWSError, OSError) as error:
            raise click.ClickException(escape(str(error))) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="fgws-detect")
def main() -> None:
    """Find, explain and repair text that was altered to fool a classifier."""
