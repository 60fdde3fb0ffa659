"""The command group. Every subcommand comes through the entry-point group `fgws.commands`."""

import atexit
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import entry_points
from typing import Any

import click

from fgws_detect.errors import FGWSError

from .terminal import escape, say

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_CLEANUP_SECONDS = 5
"""`timeout` and a closing terminal signal twice. Within this time, the second signal does not interrupt the cleanup."""


class _Terminated(SystemExit):
    """The end of a command that was sent SIGTERM or SIGHUP."""


class _Commands(click.Group):
    _was_interrupted = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as a program. After a signal, exit without waiting for threads, in which a model may hang."""
        older, self._was_interrupted = set(threading.enumerate()), False
        try:
            return self.main(*args, **kwargs)
        except SystemExit as ending:
            if self._was_interrupted and set(threading.enumerate()) - older:
                _exit_now(int(ending.code or 1))
            raise

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(entry_points(group="fgws.commands").names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        found = entry_points(group="fgws.commands", name=cmd_name)
        return found[cmd_name].load() if found else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _unwinding_on_signals(), warnings.catch_warnings():
                # One escaped line each, without the source line that Python would quote.
                warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
                return super().invoke(ctx)
        except (KeyboardInterrupt, _Terminated):
            self._was_interrupted = True
            raise
        except BrokenPipeError:
            raise  # click ends quietly on it
        except Exception as error:
            from fgws_detect.models.failures import refusal_line

            if line := refusal_line(error):  # the model's own words may quote a row
                raise click.ClickException(escape(line)) from None
            if isinstance(error, FGWSError | OSError):
                raise click.ClickException(escape(str(error))) from error
            raise


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Have SIGTERM and SIGHUP unwind the stack as Ctrl-C does, so that partial files are removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[tuple[int, float]] = []

    def interrupt(number: int, _: object) -> None:
        if not received or time.monotonic() - received[-1][1] > _CLEANUP_SECONDS:
            received.append((number, time.monotonic()))
            raise KeyboardInterrupt

    # A signal that is ignored, as under nohup, stays so.
    heeded = [number for number in _ENDING_SIGNALS if signal.getsignal(number) is not signal.SIG_IGN]
    usual = {number: signal.signal(number, interrupt) for number in heeded}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        if received:
            with suppress(OSError):  # the terminal may be gone
                say("Terminated.")
            raise _Terminated(128 + received[0][0])


def _exit_now(status: int) -> None:
    """All that Python does on exit, such as removing temporary folders, but for joining threads."""
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="fgws-detect")
def main() -> None:
    """Find, explain and repair text that was altered to fool a classifier."""
