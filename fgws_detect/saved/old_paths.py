"""Classes that the pickles of earlier releases name, and that have since moved or gone."""

import pkgutil
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_MOVED = {
    # An old module: the module that has its names now.
    "defences.corrections": "text.corrections",
    "defences.normalizer": "normalizer",
    "detectors.records": "inspection",
    "lexicons.wordnet": "lexicons.wordnet_table",
    "models.batching": "models.transformers.batching",
    "models.encoder": "models.transformers.encoder",
    "models.estimator": "saved.old_models",
    "models.function": "saved.old_models",
    "models.huggingface": "saved.old_models",
    "models.onnx": "saved.old_models",
    "models.zero_shot": "saved.old_models",
    "signals.substitution": "detectors.substitutes",
}
_MOVED_ALONE = {"lexicons.wordnet:shipped_wordnet": "languages.english.wordnet"}

_INNER = {
    # An old module: the inner classes of a detector that it had. `old_pickles` reads only their attributes, so an
    # empty class stands in for each that is gone. One that is still there must take any attributes: no slots.
    "detectors.combined.checks.disguise": "Disguise",
    "detectors.combined.checks.hidden": "Hidden",
    "detectors.combined.checks.learned": "FisherSum Learned",
    "detectors.combined.checks.other_language": "OtherLanguage",
    "detectors.combined.checks.padding": "LightPadding Padding",
    "detectors.combined.checks.unfamiliar": "Unfamiliar",
    "detectors.combined.checks.unreadable": "Unreadable UnreadablePassage",
    "detectors.combined.checks.windows": "Windows",
    "detectors.combined.class_scores": "ClassScores",
    "detectors.combined.domain": "Domain",
    "detectors.combined.mlp": "MLP",
    "detectors.combined.score": "ScaledCheck Score",
    "detectors.combined.signals.free": "Corrections Margin Rarity SurrogateAgreement SuspectWords",
    "detectors.combined.signals.opening": "Opening WithoutOpening",
    "detectors.combined.signals.variants": "FGWSRewrite Masked Restored",
    "detectors.combined.spotter.tagger": "Spotter",
    "detectors.combined.surrogate": "Surrogate",
    "detectors.combined.tails": "Tail",
    "detectors.combined.words.model": "WordModel",
    "detectors.combiner": "Combiner PValueSum",
    "detectors.conformal": "Calibration Reference",
    "detectors.learners": "Network Trees",
    "evidence.corpus": "Corpus",
    "evidence.knowledge": "Knowledge",
    "evidence.leanings": "Leanings",
    "evidence.second_opinion": "SecondOpinion",
    "rivals.trees": "Trees",
    "signals.builtin": "Corrections Frequent Margin Masked Opinions Rarity Restored SuspectWords",
    "signals.opening": "Opening WithoutOpening",
    "spotter.tagger": "Spotter",
}

_PREFIX = "fgws_detect."
_MODULES = {_PREFIX + name for name in (*_MOVED, *_INNER)}
_PACKAGES = {name.rpartition(".")[0] for name in _MODULES}


class _Finder:
    """Makes up an old module that is gone, and adds the old names to one that is still there."""

    def __init__(self, loader: Any = None) -> None:
        self.loader = loader

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in _MODULES and name not in _PACKAGES:
            return None
        spec = PathFinder.find_spec(name, path)
        # An upgrade can leave an empty folder behind, which Python takes for a package with no origin.
        if spec is None or spec.origin is None:
            spec = ModuleSpec(name, None, is_package=True)
        elif name not in _MODULES:
            return None
        spec.loader = _Finder(spec.loader)  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        if self.loader:
            module.__loader__ = module.__spec__.loader = self.loader
            self.loader.exec_module(module)
        vars(module).setdefault("__getattr__", lambda name: _old_name(module, name))


def _old_name(module: ModuleType, name: str) -> Any:
    path = module.__name__.removeprefix(_PREFIX)
    if name in _INNER.get(path, "").split():
        return vars(module).setdefault(name, type(name, (), {"__module__": module.__name__}))
    if path in _MOVED and not name.startswith("__"):
        home = _MOVED_ALONE.get(f"{path}:{name}", _MOVED[path])
        return pkgutil.resolve_name(f"{_PREFIX}{home}:{name}")
    raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")


def install() -> None:
    sys.meta_path.insert(0, _Finder())
