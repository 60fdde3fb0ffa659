import random
import traceback

import pytest

from fgws_attacks import attack
from fgws_detect import GuardedClassifier, as_model
from fgws_detect.errors import InputError, ModelUnavailableError, kind_of

SECRET = "Dana is out of memory"


def fussy(texts):
    if bad := [text for text in texts if "Dana" in text]:
        raise ValueError(f"cannot read {bad[0]!r}")
    return [0.9 if "prize" in text else 0.1 for text in texts]


@pytest.mark.parametrize("seed", range(10))
def test_exactly_the_rows_fail_of_which_a_variant_does(seed):
    draws = random.Random(seed)
    rows = draws.choices(["a prize", "a day", "Dana", "Da na", "a pri ze"], k=draws.randrange(40))
    model = as_model(fussy, batch_size=draws.choice([1, 3, 256]), concurrency=draws.choice([1, 3]))

    def as_written_and_joined(some):
        joined = [row.replace(" ", "") for row in some]
        return zip(*(model.predictions(model.ask(texts)) for texts in (some, joined)), strict=True)

    found = [getattr(one, "message", one) for one in model.try_each(rows, as_written_and_joined)]
    expected = {"a prize": (1, 1), "a day": (0, 0), "a pri ze": (0, 1)}
    assert found == [expected.get(row, "ValueError: cannot read 'Dana'") for row in rows]


def test_a_row_cannot_pass_for_an_outage_by_its_words():
    with pytest.raises(ValueError, match="cannot read"):
        as_model(fussy).ask(["a day", SECRET])


def test_a_client_s_status_is_found_behind_the_error_that_wraps_it():
    class Busy(Exception):
        status = 429

    def wrapped(texts):
        if SECRET in texts:
            raise RuntimeError("the call failed") from Busy()
        return [0.1] * len(texts)

    with pytest.raises(ModelUnavailableError, match=r"RuntimeError \(status 429"):
        as_model(wrapped, retries=0).ask([SECRET])


@pytest.mark.parametrize("remembers", [False, True])
def test_the_traceback_of_an_outage_quotes_no_row(remembers):
    asked = []

    def broken(texts):
        asked.extend(texts)
        raise TypeError(f"a bug, met on {asked if remembers else texts}")

    with pytest.raises(ModelUnavailableError) as raised:
        as_model(broken).ask([SECRET])
    shown = "".join(traceback.format_exception(raised.value))
    assert "Dana" not in shown
    assert ("a bug, met on ['text']" in shown) != remembers


def test_a_label_that_echoes_the_row_stays_out_of_the_kind():
    model = as_model(
        lambda texts: [text if "Dana" in text else "ham" for text in texts], classes=["ham", "spam"]
    )
    _, failure = model.try_each(["a day", SECRET])
    assert SECRET in failure.message
    assert "Dana" not in failure.kind + kind_of(failure.message)


def test_a_guard_keeps_its_rows_in_order_when_a_repair_fails():
    def no_double_prize(texts):
        if any("prize prize" in text for text in texts):
            raise ValueError("cannot read prize prize")
        return fussy(texts)

    clean = [f"See you at {hour} on {day}" for hour in range(24) for day in ("Monday", "Friday")]
    guard = GuardedClassifier(no_double_prize, fpr={0: 0.05}).fit(clean)
    rows = [clean[0], "Claim your pr1ze pr1ze", None, "a prize", SECRET, clean[1]]
    assert [bool(one.inspection.error) for one in guard.inspect(rows)] == [0, 1, 1, 0, 1, 0]
    assert guard.predict(rows).tolist() == [0, 1, 1, 1, 1, 0]
    assert guard.predict_proba(rows)[:, 1] == pytest.approx([0.1, 1, 1, 0.9, 1, 0.1])
    with pytest.raises(InputError, match=r"^row 1: ValueError$"):
        guard.set_params(on_review="pass").predict([clean[0], SECRET])


def test_an_attack_whose_last_check_fails_spoils_no_other_row():
    asked = set()

    def once_only(texts):
        if any("fussy" in text and "prize" not in text and text in asked for text in texts):
            raise ValueError("asked before")
        asked.update(texts)
        return fussy(texts)

    results = attack(once_only, ["a fussy prize", "a big prize"], recipe="deepwordbug")
    assert [result.outcome for result in results] == ["failure", "success"]
    assert (results[0].text, results[0].prediction) == ("a fussy prize", 1)
    assert "asked before" in results[0].reason
