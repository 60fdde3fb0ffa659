"""The command group. Every subcommand comes through the entry-point group `fgws.commands`."""

import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from typing import Any

import click

from fgws_detect.errors import FGWSError

from .terminal import escape, say


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(entry_points(group="fgws.commands").names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        found = entry_points(group="fgws.commands", name=cmd_name)
        return found[cmd_name].load() if found else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _ending_tidily(), _plain_warnings():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on it
        except (FGWSError, OSError) as error:
            raise click.ClickException(escape(str(error))) from error


@contextmanager
def _ending_tidily() -> Iterator[None]:
    """Have SIGTERM unwind the stack as Ctrl-C does, so that partial files are removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    terminated = threading.Event()

    def interrupt(*_: object) -> None:
        terminated.set()
        raise KeyboardInterrupt

    usual = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)
        if terminated.is_set():
            say("Terminated.")
            raise SystemExit(128 + signal.SIGTERM)


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """One escaped line each, without the source line that Python would quote."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
        yield


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="fgws-detect")
def main() -> None:
    """Find, explain and repair text that was altered to fool a classifier."""
