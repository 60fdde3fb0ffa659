"""What users saved with any release still opens, and answers as it did."""

import gzip
import io
import json
import pickle
import pkgutil
import re

import joblib
import numpy as np
import pytest
import released_models
from observe import PACKAGES, answers
from released_models import FIXTURES, MODELS, RELEASES, review_model

from fgws_detect import as_model, load

EXPECTED = {
    release: json.loads(gzip.decompress((FIXTURES / release / "expected.json.gz").read_bytes()))
    for release in RELEASES
}

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
    pytest.mark.filterwarnings("ignore:.*fitted by an earlier release"),
    pytest.mark.filterwarnings("error:.*scores text otherwise than when it was saved"),
]


def every(kind):
    return [(release, name) for release in RELEASES for name in EXPECTED[release][kind]]


def assert_answers_as_released(step, release, case):
    texts = [
        text if isinstance(text, str) else tuple(text) for text in EXPECTED[release]["texts"][case["texts"]]
    ]
    found = answers(step, texts)
    for name, expected in case["answers"].items():
        if name == "kept":
            assert found[name] == expected
            continue
        if name == "transformed":  # the release left the first selector of a hidden message behind its emoji
            selector = re.compile("[\U000e0100-\U000e01ef]")
            expected = [selector.sub("", one) if isinstance(one, str) else one for one in expected]
        if name == "transformed" and "Order nwo," in "".join(map(str, texts)):
            # The release corrected a lone string that is also a name.
            expected = [
                text if "Order nwo," in text else one for text, one in zip(texts, expected, strict=True)
            ]
        rows = zip(texts, expected, found[name], strict=True)
        if name == "label":  # a guard's is recorded only for clean rows that the normaliser left alone
            rows = [row for row in rows if row[1] is not None]
        moved = {text: (before, now) for text, before, now in rows if not is_same(before, now)}
        assert not moved, f"{name} moved on {len(moved)} rows"


def private_names(step):
    """What a new pickle of it names in our packages, below their public paths."""
    found = set()

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            found.add((module, name))
            return super().find_class(module, name)

    Noting(io.BytesIO(pickle.dumps(step))).load()
    ours = {(module, name) for module, name in found if module.startswith("fgws_")}
    assert type(step).__name__ in {name for _, name in ours}
    return {one for one in ours if one[0] not in PACKAGES}


def is_same(before, now):
    if np.asarray(before).dtype.kind == "f":
        return now is not None and np.allclose(before, now, atol=2e-3, rtol=1e-3)
    return before == now


@pytest.mark.parametrize(("release", "name"), every("saved"))
def test_a_saved_folder(release, name, tmp_path):
    case = EXPECTED[release]["saved"][name]
    is_bundled = case["model"] is None
    model = None if is_bundled else getattr(released_models, case["model"], str(MODELS / "network"))
    options = {"model": model, "trust": is_bundled, "precision": "float32"}
    detector = load(FIXTURES / release / "saved" / name, **options)
    assert_answers_as_released(detector, release, case)
    detector.save(tmp_path / "again", bundle_model=is_bundled)
    assert_answers_as_released(load(tmp_path / "again", **options), release, case)


@pytest.mark.parametrize(("release", "name"), every("pickles"))
def test_a_pickle(release, name):
    step, case = (
        joblib.load(FIXTURES / release / f"pickles/{name}.joblib"),
        EXPECTED[release]["pickles"][name],
    )
    assert_answers_as_released(step, release, case)
    assert_answers_as_released(pickle.loads(pickle.dumps(step)), release, case)
    assert not private_names(step)
    assert set(step.get_params(deep=False)) <= set(dir(step))
    assert type(step).__name__ in repr(step)


@pytest.mark.parametrize("release", RELEASES)
def test_an_unpickled_detector_can_be_given_a_new_threshold_and_saved(release, tmp_path):
    texts = EXPECTED[release]["texts"]["en"]
    detector = joblib.load(FIXTURES / release / "pickles/combined.joblib").reset_threshold(texts)
    detector.save(tmp_path / "guard")
    opened = load(tmp_path / "guard", model=review_model)
    assert opened.decision_function(texts) == pytest.approx(detector.decision_function(texts))


@pytest.mark.parametrize("release", RELEASES)
def test_an_older_detector_gets_a_memory_by_the_command_that_its_refusal_names(
    release, fgws, review_file, tmp_path
):
    joblib.dump(as_model(review_model), model := tmp_path / "model.joblib")
    old, new = FIXTURES / release / "saved/combined", tmp_path / "guard"
    options = "--model", model, "--memory", tmp_path / "memory", "--out", tmp_path / "out.csv"
    assert "fgws recalibrate" in " ".join(
        fgws("detect", review_file, "--detector", old, *options).output.split()
    )
    assert not (tmp_path / "memory").exists()
    (tmp_path / "clean.jsonl").write_text(
        "".join(f"{json.dumps({'text': one})}\n" for one in EXPECTED[release]["texts"]["en"])
    )
    assert (
        fgws(
            "recalibrate", tmp_path / "clean.jsonl", "--detector", old, "--model", model, "--out", new
        ).exit_code
        == 0
    )
    assert fgws("detect", review_file, "--detector", new, *options).exit_code == 0


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("name", ["combined", "fgws-train"])
def test_saving_again_says_how_to_leave_rare_terms_out(release, name, tmp_path):
    detector = load(FIXTURES / release / "saved" / name, model=review_model)
    with pytest.warns(UserWarning, match="rare terms.*calibrate it again"):
        detector.save(tmp_path / "again")
    manifest = json.loads((tmp_path / "again/detector.json").read_bytes())
    assert (manifest["format"], manifest["rare_terms"]) == (3, True)
    with pytest.warns(UserWarning, match="rare terms.*calibrate it again"):
        pickle.dumps(load(tmp_path / "again", model=review_model))
    with pytest.warns(UserWarning, match="rare terms.*calibrate it again"):
        pickled = pickle.dumps(joblib.load(FIXTURES / release / f"pickles/{name}.joblib"))
    assert not isinstance(pickle.loads(pickled).train, list)


@pytest.mark.parametrize(
    "name",
    sorted(
        {
            name
            for release in RELEASES
            for name in json.loads((FIXTURES / release / "interface.json").read_bytes())["pickled_classes"]
        }
    ),
)
def test_what_the_pickles_name_can_be_imported(name):
    assert callable(pkgutil.resolve_name(name))
