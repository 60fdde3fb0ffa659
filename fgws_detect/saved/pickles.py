"""Pickling an estimator through its saved state, so that a pickle names none of its inner classes."""

import copy
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar, Self

from fgws_detect.errors import InputError
from fgws_detect.lexicons.thesaurus import portable

from .migrations import FORMAT, check_format, upgraded

_TEXT_PARAMETERS = ("train", "train_labels", "known_attacks")


class LeftOut:
    """Stands for a parameter whose texts or labels a pickle did not take along. The pickle has `...` for it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def error(self) -> InputError:
        return InputError(f"{self.name} was left out when this was pickled: give it again before you fit")

    def __iter__(self) -> Iterator[Any]:
        raise self.error()

    def __repr__(self) -> str:
        return "<left out of the pickle>"


class SavedStateMixin:
    """A pickle holds the estimator's plain attributes, the state that a folder would hold, and a format number.

    A public class sets `__module__` to the package that exports it, since that is the path which a pickle names.
    """

    kind: ClassVar[str] = ""
    """The name by which a folder and the migrations know it."""
    _fitted_attribute: ClassVar[str] = ""
    """The attribute that only a fitted estimator has."""
    _learned_attributes: ClassVar[tuple[str, ...]] = ()
    """Those that `_restore` sets. A pickle has `_state()` in their place."""
    _fitted_with: dict[str, Any] = {}  # noqa: RUF012 (replaced and never changed, as copies share it)
    """The earlier value of each parameter that has been changed since the fit."""
    _has_rare_terms = False
    """Whether an earlier release fitted it, which kept every term of the user's text."""

    def _state(self) -> dict[str, Any]:
        """What was learned, as JSON values and arrays."""
        return {}

    def _restore(self, state: dict[str, Any]) -> None:
        """The inverse of `_state`."""

    def _open(self, saved: dict[str, Any], format: int) -> None:
        """Take the state of a folder or a pickle that has that `format`."""
        if "learned" in saved:
            self._restore(upgraded(saved["learned"], self.kind, format))

    def _stand_in(self, name: str) -> Any:
        """What takes the place of a parameter whose texts were not saved."""
        return LeftOut(name)

    def _keeps_terms(self) -> bool:
        """Whether the fit itself, and not only an estimator within it, holds something of the user's text."""
        return False

    def _warn_of_rare_terms(self, stacklevel: int) -> None:
        if self._has_rare_terms and self._keeps_terms():
            warnings.warn(
                f"this {type(self).__name__} was fitted by an earlier release, and holds rare terms of your text "
                "from which a message can be read back; to leave them out, fit or calibrate it again",
                stacklevel=stacklevel + 1,
            )

    def _pickled(self, *, with_texts: bool) -> dict[str, Any]:
        def pickled(name: str, value: Any) -> Any:
            is_text = name in _TEXT_PARAMETERS and value is not None
            if is_text and (isinstance(value, LeftOut) or not with_texts):
                return ...
            return portable(value) if name == "synonyms" else value

        own, inner = vars(self), self._learned_attributes
        plain = _mapped(pickled, {name: value for name, value in own.items() if name not in inner})
        saved = {"learned": self._state()} if inner and self._fitted_attribute in own else {}
        return plain | {"_format": FORMAT, "_saved": saved}

    def __getstate__(self) -> dict[str, Any]:
        """An unfitted estimator keeps its texts, since a parallel search sends it to a worker to be fitted."""
        if is_fitted := self._fitted_attribute in vars(self):
            self._warn_of_rare_terms(stacklevel=2)
        return self._pickled(with_texts=not is_fitted)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_format" not in state:
            from .old_pickles import as_state

            state = as_state(state, self.kind)
        plain = dict(state)
        format, saved = plain.pop("_format"), plain.pop("_saved")
        check_format(format, f"this pickled {type(self).__name__}")
        # The state is opened with the parameters that it was fitted with.
        earlier = plain.get("_fitted_with", {})
        vars(self).update({name: earlier.get(name, value) for name, value in plain.items()})
        if saved:
            self._open(saved, format)
        stand_in = self._stand_in if saved else LeftOut
        vars(self).pop("_fitted_with", None)
        vars(self).update(_mapped(lambda name, value: stand_in(name) if value is ... else value, plain))

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        twin.__setstate__(copy.deepcopy(self._pickled(with_texts=True), memo))
        return twin


def _mapped(change: Callable[[str, Any], Any], values: dict[str, Any]) -> dict[str, Any]:
    """With `change` applied to each parameter, also to its earlier value and to those bound to a calibrator."""

    def changed(name: str, value: Any) -> Any:
        if name == "_fitted_with":
            return _mapped(change, value)
        if name == "calibrator" and isinstance(value, partial):
            return partial(value.func, *value.args, **_mapped(change, value.keywords))
        return change(name, value)

    return {name: changed(name, value) for name, value in values.items()}
