"""From the checks to one score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fgws_detect.detectors.splitting import Examples
from fgws_detect.errors import InputError
from fgws_detect.models.base import Floats

from .checks import CHECKS, Check, Learned
from .evidence import Evidence


@dataclass(frozen=True)
class Score:
    checks: list[Check]

    @classmethod
    def fit(cls, checks: list[Check], parts: Sequence[Evidence], examples: Examples, seed: int) -> "Score":
        for check in checks:
            check.fit(parts, examples, seed)
        return cls(checks)

    def of(self, evidence: Evidence) -> Floats:
        (check,) = self.checks
        return check.measure(evidence)["cascade"]

    @property
    def signal_names(self) -> list[str]:
        return [s.name for check in self.checks if isinstance(check, Learned) for s in check.signals]

    def versions(self) -> dict[str, int]:
        signals = [s for check in self.checks if isinstance(check, Learned) for s in check.signals]
        return {f"check {c.name}": c.version for c in self.checks} | {
            f"signal {s.name}": s.version for s in signals
        }

    def features(self, evidence: Evidence) -> dict[str, Floats]:
        return {
            f"{check.name}.{name}": column
            for check in self.checks
            for name, column in (check.inputs(evidence) | check.measure(evidence)).items()
        }

    def state(self) -> list[dict[str, Any]]:
        return [{"name": c.name, "version": c.version, "learned": c.state()} for c in self.checks]

    @classmethod
    def from_state(cls, state: list[dict[str, Any]]) -> "Score":
        kinds = {(kind.name, kind.version): kind for kind in CHECKS}
        for name, version in ((check["name"], check["version"]) for check in state):
            if (name, version) not in kinds:
                raise InputError(
                    f"the detector has version {version} of the check {name}: upgrade fgws-detect"
                )
        return cls([kinds[check["name"], check["version"]].from_state(check["learned"]) for check in state])
