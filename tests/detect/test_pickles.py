"""A pickle names only public classes, and loading imports little."""

import copy
import pickle
import pickletools
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone

import fgws_detect as fd
from fgws_detect import rivals
from fgws_detect.detectors.combined.signals import Signal
from fgws_detect.errors import InputError

CLEAN = [f"Part {number} is {word}" for number in range(40) for word in ("good", "bad")]
ODD = [f"Part {number} is g00d, qzx" for number in range(20)]
TRAIN = [f"{word} film, take {number}" for number in range(10) for word in ("A good", "A bad")]


def praise(texts):
    return [0.9 if "good" in text else 0.2 for text in texts]


class Length(Signal):
    name = "length"

    def measure(self, evidence):
        return {"characters": np.array([len(text) for text in evidence.texts], dtype=float)}


def fgws():
    return fd.FGWSDetector(praise, train=TRAIN).fit(CLEAN)


FITTED = {
    "combined": lambda _: fd.AdversarialDetector(praise, train=TRAIN, fpr={1: 0.1}).fit(CLEAN),
    "own signal": lambda _: fd.AdversarialDetector(praise, signals=["margin", Length()]).fit(CLEAN),
    "fgws": lambda _: fgws(),
    "confidence": lambda _: rivals.ConfidenceDetector(praise).fit(CLEAN),
    "wdr": lambda _: rivals.WDRDetector(praise).fit(CLEAN + ODD, [0] * 80 + [1] * 20),
    "guard": lambda _: fd.GuardedClassifier(praise).fit(CLEAN),
    "guard at a rate": lambda _: fd.GuardedClassifier(detector=fgws(), fpr=0.2).fit(CLEAN),
    "features": lambda _: fd.DetectionFeatures(fgws()),
    "filter": lambda _: fd.AdversarialFilter(fgws()).fit(CLEAN),
    "transformer": lambda _: fd.FGWSTransformer().fit(TRAIN),
    "normalizer": lambda _: fd.TextNormalizer().fit(CLEAN),
    "corrector": lambda _: fd.SpellingCorrector().fit(CLEAN),
    "gradmask": lambda get: rivals.GradMaskDetector(get("tiny_classifier")).fit(CLEAN),
    "rde": lambda get: rivals.RDEDetector(get("tiny_classifier")).fit(get("review_sample").texts[:200]),
}


def answers(step):
    use = next(
        getattr(step, name) for name in ("inspect", "transform", "fit_resample") if hasattr(step, name)
    )
    found = use(CLEAN[:4] + ODD[:4])
    return found.tolist() if isinstance(found, np.ndarray) else found


def named_modules(step):
    """Protocol 2 spells each name out where it is used."""
    named = [name for code, name, _ in pickletools.genops(pickle.dumps(step, 2)) if code.name == "GLOBAL"]
    return {name.split()[0] for name in named if name.startswith("fgws_")}


@pytest.mark.parametrize("name", FITTED)
def test_a_pickle_names_only_public_classes_and_answers_alike(name, request):
    step = FITTED[name](request.getfixturevalue)
    before, opened = answers(step), pickle.loads(pickle.dumps(step))
    assert answers(opened) == answers(copy.deepcopy(step)) == before
    for one in (step, opened, clone(opened)):
        named = named_modules(one)
        assert named
        assert named <= {"fgws_detect", "fgws_detect.rivals"}


def test_the_clone_of_an_unpickled_detector_keeps_its_word_counts_on_the_way_to_a_worker():
    detector = fd.FGWSDetector(praise, train=[f"{text} qorvanthe" for text in TRAIN]).fit(CLEAN)
    sent = pickle.loads(pickle.dumps(clone(pickle.loads(pickle.dumps(detector)))))
    assert sent.fit(CLEAN).substitutes_.counts["qorvanthe"] == len(TRAIN)


def test_a_signal_with_no_entry_point_cannot_be_saved(tmp_path):
    with pytest.raises(InputError, match="needs an entry point"):
        FITTED["own signal"](None).save(tmp_path / "guard")
    assert not (tmp_path / "guard").exists()


def test_a_pickle_of_a_later_format_asks_for_an_upgrade():
    state = fgws().__getstate__() | {"_format": 99}
    with pytest.raises(InputError, match="format 99: upgrade"):
        object.__new__(fd.FGWSDetector).__setstate__(state)


def test_loading_imports_only_what_the_first_answer_needs(tmp_path):
    FITTED["combined"](None).save(tmp_path / "guard")
    program = (
        "import sys, sklearn.pipeline; before = set(sys.modules); from fgws_detect import load;"
        "load(sys.argv[1], model=lambda texts: [0.9 if 'good' in t else 0.2 for t in texts]).predict(['good']);"
        "print(*set(sys.modules) - before)"
    )
    run = subprocess.run([sys.executable, "-c", program, tmp_path / "guard"], capture_output=True, check=True)
    imported = set(run.stdout.decode().split())
    assert "fgws_detect.saved.manifest" in imported
    assert not imported & {
        "boto3",
        "narwhals",
        "pyarrow",
        "pydantic",
        "rich",
        "fgws_detect.saved.old_pickles",
    }
