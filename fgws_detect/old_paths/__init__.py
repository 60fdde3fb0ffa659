"""Modules that users' pickles name, and that have moved. Our own code never uses them."""

import importlib
import pkgutil
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_COMBINED = "fgws_detect.detectors.combined"
_GONE = "types:SimpleNamespace"  # what a pickle held in such a class is moved over by `combined/format_1.py`

_MOVED: dict[str, tuple[str | None, dict[str, str]]] = {
    # An old module: where its names are now, and those that were renamed or went elsewhere.
    "fgws_detect.defences": (None, {}),
    "fgws_detect.defences.normalizer": ("fgws_detect.normalizer.estimators", {}),
    "fgws_detect.models.batching": ("fgws_detect.models.transformers.batching", {}),
    "fgws_detect.models.huggingface": ("fgws_detect.models.transformers.huggingface", {}),
    "fgws_detect.models.onnx": ("fgws_detect.models.transformers.onnx", {}),
    "fgws_detect.models.zero_shot": ("fgws_detect.models.transformers.zero_shot", {}),
    "fgws_detect.defences.corrections": ("fgws_detect.text.corrections", {}),
    "fgws_detect.detectors.combiner": (
        None,
        {"Combiner": _GONE, "PValueSum": f"{_COMBINED}.checks.learned:FisherSum"},
    ),
    "fgws_detect.detectors.learners": ("fgws_detect.rivals.trees", {"Network": f"{_COMBINED}.mlp:MLP"}),
    "fgws_detect.detectors.records": ("fgws_detect.inspection", {}),
    "fgws_detect.evidence": (None, {}),
    "fgws_detect.evidence.corpus": (None, {"Corpus": _GONE}),
    "fgws_detect.evidence.knowledge": (None, {"Knowledge": _GONE}),
    "fgws_detect.evidence.leanings": (None, {"Leanings": f"{_COMBINED}.class_scores:ClassScores"}),
    "fgws_detect.evidence.second_opinion": (None, {"SecondOpinion": f"{_COMBINED}.surrogate:Surrogate"}),
    "fgws_detect.lexicons.wordnet": (
        "fgws_detect.lexicons.wordnet_table",
        {"shipped_wordnet": "fgws_detect.languages.english.wordnet:shipped_wordnet"},
    ),
    "fgws_detect.models.helper": (
        "fgws_detect.models.transformers.auxiliary",
        {"Helper": "fgws_detect.models.transformers.auxiliary:AuxiliaryModel"},
    ),
    "fgws_detect.signals": (None, {}),
    "fgws_detect.signals.builtin": (
        f"{_COMBINED}.signals.free",
        {
            "Opinions": f"{_COMBINED}.signals.free:SurrogateAgreement",
            "Restored": f"{_COMBINED}.signals.variants:Restored",
            "Masked": f"{_COMBINED}.signals.variants:Masked",
            "Frequent": f"{_COMBINED}.signals.variants:FGWSRewrite",
        },
    ),
    "fgws_detect.signals.opening": (f"{_COMBINED}.signals.opening", {}),
    "fgws_detect.signals.substitution": ("fgws_detect.detectors.substitutes", {}),
    "fgws_detect.spotter": (None, {}),
    "fgws_detect.spotter.tagger": (f"{_COMBINED}.spotter.tagger", {}),
}


class _Forwarder(MetaPathFinder, Loader):
    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(fullname, self, is_package=True) if fullname in _MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        home, renamed = _MOVED[module.__name__]

        def forward(name: str) -> Any:
            if name in renamed:
                return pkgutil.resolve_name(renamed[name])
            if home is None or name.startswith("__"):
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return getattr(importlib.import_module(home), name)

        vars(module)["__getattr__"] = forward


def install() -> None:
    # First, since an upgrade can leave an old folder behind, which Python would take for an empty package.
    sys.meta_path.insert(0, _Forwarder())
