"""What holds for an estimator once it is fitted: its parameters are fixed, and its pickle has no training text."""

import copy
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any, ClassVar, Self

from fgws_detect.errors import InputError

_TEXT_PARAMETERS = ("train", "train_labels", "known_attacks")


class LeftOut:
    """Stands for a parameter whose texts or labels a pickle did not take along."""

    def __init__(self, name: str) -> None:
        self.name = name

    def error(self) -> InputError:
        return InputError(f"{self.name} was left out when this was pickled: give it again before you fit")

    def __iter__(self) -> Iterator[Any]:
        raise self.error()

    def __repr__(self) -> str:
        return "<left out of the pickle>"


class FittedMixin:
    """`fit` calls `_forget_fit`, and whatever uses the fit calls `_check_unchanged`.

    Setting a parameter cannot be refused on the spot, since a search sets it and then fits again.
    """

    _fitted_attribute: ClassVar[str] = ""
    """The attribute that only a fitted estimator has."""
    _live_parameters: ClassVar[tuple[str, ...]] = ()
    """Those that take effect without a fit."""
    _fitted_with: dict[str, Any] = {}  # noqa: RUF012 (replaced and never changed, as copies share it)
    """The earlier value of each parameter that has been changed since the fit."""
    _has_rare_terms = True
    """Whether it was fitted before format 3, when every term was kept."""

    def _forget_fit(self) -> None:
        for value in vars(self).values():
            if isinstance(value, LeftOut):
                raise value.error()
        for name in (self._fitted_attribute, "_fitted_with"):
            vars(self).pop(name, None)
        self._has_rare_terms = False

    def _check_unchanged(self) -> None:
        if changed := self._fitted_with:
            raise InputError(
                f"{' and '.join(changed)} changed after this {type(self).__name__} was fitted, "
                "which has no effect until you fit again; do that, or undo the change"
            )

    def __setattr__(self, name: str, value: Any) -> None:
        kind: Any = type(self)
        if name in _parameter_names(kind) and name not in self._live_parameters:
            self._note_change(name, getattr(self, name, None), value)
        elif name.endswith("_"):
            self._settle(name[:-1])  # `model_` is made anew of `model`
        super().__setattr__(name, value)

    def _note_change(self, name: str, old: Any, new: Any) -> None:
        if self._fitted_attribute in vars(self):
            vars(self)["_fitted_with"] = {name: old} | self._fitted_with
            if _is_same(self._fitted_with[name], new):
                self._settle(name)

    def _settle(self, name: str) -> None:
        """The parameter is in effect as it stands."""
        if name in self._fitted_with:
            vars(self)["_fitted_with"] = {key: old for key, old in self._fitted_with.items() if key != name}

    def _stand_in(self, name: str) -> Any:
        """What a pickle has in the place of a parameter that holds texts."""
        return LeftOut(name)

    def _without_texts(self, values: dict[str, Any]) -> dict[str, Any]:
        kept = dict(values)
        for name, value in values.items():
            if name in _TEXT_PARAMETERS and value is not None:
                kept[name] = self._stand_in(name)
            elif name == "calibrator" and isinstance(value, partial):
                kept[name] = partial(value.func, *value.args, **self._without_texts(value.keywords))
        return kept

    def _warn_of_rare_terms(self) -> None:
        if self._has_rare_terms and self._keeps_terms():
            warnings.warn(
                f"this {type(self).__name__} was fitted by an earlier release, and holds rare terms of your text "
                "from which a message can be read back; to leave them out, fit or calibrate it again",
                stacklevel=4,
            )

    def _keeps_terms(self) -> bool:
        """Whether the fit itself, and not only an estimator within it, holds something of the user's text."""
        return False

    def __reduce_ex__(self, protocol: Any) -> Any:
        """An unfitted estimator keeps its texts, since a parallel search sends it to a worker to be fitted."""
        reduced: Any = super().__reduce_ex__(protocol)
        make, arguments, state, *rest = reduced
        if self._fitted_attribute in state:
            self._warn_of_rare_terms()
            state = self._without_texts(state)
            state["_fitted_with"] = self._without_texts(self._fitted_with)
        return make, arguments, state, *rest

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        twin.__setstate__(copy.deepcopy(self.__getstate__(), memo))  # type: ignore[attr-defined]
        return twin


@cache
def _parameter_names(kind: Any) -> frozenset[str]:
    return frozenset(kind._get_param_names())


def _is_same(one: Any, other: Any) -> bool:
    with suppress(TypeError, ValueError):  # arrays and frames have no one truth
        return one is other or bool(one == other)
    return False
