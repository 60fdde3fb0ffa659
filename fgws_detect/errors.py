"""Errors whose message is meant for the user."""

import importlib
from types import ModuleType


class FGWSError(Exception):
    """Something the user can put right. The command line prints the message as one line."""


class InputError(FGWSError, ValueError):
    """A text, label, file, model or option that cannot be used."""


class ModelUnavailableError(FGWSError):
    """The model fails whatever it is asked, as in an outage. This is the run's failure, and never a row's."""


class MissingExtraError(FGWSError, ImportError):
    """An optional dependency is not installed."""


class ScoresMovedWarning(UserWarning):
    """A saved detector scores its probe texts otherwise than when it was saved."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name}: install the '{extra}' extra (in a clone: pip install '.[{extra}]')"
        ) from error


def kind_of(row_error: str) -> str:
    """A row's error for a log or a summary. Whatever such an error quotes stands after its first colon."""
    return row_error.partition(": ")[0]


def summarize(error: BaseException) -> str:
    """Another library's exception as one short line."""
    first_line = next(iter(str(error).strip().splitlines()), "")
    return f"{type(error).__name__}: {first_line[:300]}".removesuffix(": ")
