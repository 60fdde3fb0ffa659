"""Once an estimator is fitted, a parameter that is changed either takes effect or is refused."""

from contextlib import suppress
from functools import cache
from typing import Any, ClassVar

from fgws_detect.errors import InputError
from fgws_detect.saved.pickles import LeftOut, SavedStateMixin


class FittedMixin(SavedStateMixin):
    """`fit` calls `_forget_fit`, and whatever uses the fit calls `_check_unchanged`.

    Setting a parameter cannot be refused on the spot, since a search sets it and then fits again.
    """

    _live_parameters: ClassVar[tuple[str, ...]] = ()
    """Those that take effect without a fit."""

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
        """Note that the parameter's present value is the one in effect."""
        if name in self._fitted_with:
            vars(self)["_fitted_with"] = {key: old for key, old in self._fitted_with.items() if key != name}


@cache
def _parameter_names(kind: Any) -> frozenset[str]:
    return frozenset(kind._get_param_names())


def _is_same(one: Any, other: Any) -> bool:
    with suppress(TypeError, ValueError):  # `==` on arrays and frames gives no single truth value
        return one is other or bool(one == other)
    return False
