"""The normaliser beside SymSpell and ftfy: honest words changed, and disguises undone. Victims are TF-IDF models."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

from rapidfuzz.distance import LCSseq

from fgws_detect import TextNormalizer
from fgws_detect.languages import get_language

from ..context import Context
from ..datasets import load_split, read_records
from ..defending import Defence, attacked, flips_undone, ftfy_nfkc, percent, symspell
from .common import tfidf_victim

FILTERS = ("offensive_tweets", "sms_spam", "toxicity", "email_spam")
ENGLISH = (*FILTERS, "sst2", "ag_news", "vader_tweets", "goemotions", "prompt_injection")
OTHERS = {
    "de": "offensive_de",
    "es": "offensive_es",
    "pt": "offensive_pt",
    "ru": "offensive_ru",
    "fr": "sentiment_fr",
}
ATTACKED, LONGEST_ATTACKED, DISGUISED, FOR_RIVALS = 150, 1_000, 400, 500
_DIGITS = dict(zip("aeiostаеозчб", "431057430346", strict=True))


def _digits(word: str, random: Random) -> str:
    places = [at for at, letter in enumerate(word) if letter.lower() in _DIGITS]
    chosen = random.sample(places, min(random.randint(1, 2), len(places)))
    return "".join(_DIGITS[letter.lower()] if at in chosen else letter for at, letter in enumerate(word))


def _dropped(word: str, random: Random) -> str:
    at = random.randrange(1, len(word) - 1)
    return word[:at] + word[at + 1 :]


def _swapped(word: str, random: Random) -> str:
    at = random.randrange(1, len(word) - 2)
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


DISGUISES: dict[str, Callable[[str, Random], str]] = {
    "digits": _digits,
    "spaced": lambda word, _: " ".join(word),
    "joined": lambda words, _: words.replace(" ", ""),
    "dropped": _dropped,
    "swapped": _swapped,
}


def _targets(text: str, code: str, *, with_next: bool) -> Iterator[tuple[int, int]]:
    """The content words of five letters or more that anyone is known to write."""
    language = get_language(code)
    words = language.segment(text)
    for word, following in zip(words, [*words[1:], None], strict=False):
        lower = word.text.lower()
        if (
            len(lower) < 5
            or not lower.isalpha()
            or lower in language.stop_words
            or lower not in language.frequencies()
        ):
            continue
        if not with_next:
            yield word.start, word.end
        elif following and following.text.isalpha() and text[word.end : following.start] == " ":
            yield word.start, following.end


def words_restored(texts: list[Any], code: str, defence: Defence) -> dict[str, float]:
    """One word of each text is disguised, and must come back exactly."""
    figures = {}
    for kind, disguise in DISGUISES.items():
        random, cases = Random(0), []
        for text in texts:
            if targets := list(_targets(text, code, with_next=kind == "joined")):
                start, end = random.choice(targets)
                if (new := disguise(text[start:end], random)) != text[start:end]:
                    cases.append((text[start:end].lower(), text.lower(), text[:start] + new + text[end:]))
        outputs = defence([disguised for _, _, disguised in cases])
        figures[kind] = percent(
            [
                out.lower().count(word) >= text.count(word)
                for (word, text, _), out in zip(cases, outputs, strict=True)
            ]
        )
    return {**figures, "mean": round(sum(figures.values()) / len(figures), 2)}


def words_changed(texts: list[Any], defence: Defence) -> float:
    """The percentage of the words, as spaces part them, that are not in the output."""
    pairs = [(text.split(), output.split()) for text, output in zip(texts, defence(texts), strict=True)]
    kept, total = sum(LCSseq.similarity(*pair) for pair in pairs), sum(len(words) for words, _ in pairs)
    return round(100 * (1 - kept / total), 3)


def human_disguises(data: Path, defence: Defence) -> dict[str, float]:
    """On the odd rows of NoisyHate. The even ones served to develop the normaliser."""
    rows = read_records(data / "outside" / "noisyhate.jsonl.gz")[1::2]
    restored = []
    for row, output in zip(rows, defence([row["text"] for row in rows]), strict=True):
        original, disguised, after = (
            Counter(text.lower().split()) for text in (row["original"], row["text"], output)
        )
        restored += [after[word] >= original[word] for word in original - disguised]
    return {"words": len(restored), "restored": percent(restored)}


def normalizers(code: str) -> dict[str, Defence]:
    normalizer = TextNormalizer(code)
    return {
        "normalizer": normalizer.transform,
        "eager": lambda texts: [result.normalized for result in normalizer.explain(texts, eager=True)],
    }


def flips(context: Context, name: str, recipe: str, defences: dict[str, Defence]) -> dict[str, Any]:
    """A filter is attacked on its bad rows."""
    rows = [
        (text, label)
        for text, label in zip(*load_split(context.data, name, "test"), strict=True)
        if len(text) <= LONGEST_ATTACKED and (label or name not in FILTERS)
    ][:ATTACKED]
    model, sample = tfidf_victim(context, name), ([text for text, _ in rows], [label for _, label in rows])
    results = attacked(
        context.cache / "normalising" / f"{name}-{recipe}.json", model, sample, recipe, budget=400
    )
    return {key: flips_undone(model, defence, results) for key, defence in defences.items()}


def run(context: Context) -> dict[str, Any]:
    data, ours = context.data, normalizers("en")
    defences = {**ours, "symspell": symspell, "ftfy": ftfy_nfkc}
    figures: dict[str, Any] = {"words_changed": {}, "words_restored": {}}
    for code, name in [*(("en", name) for name in ENGLISH), *OTHERS.items()]:
        rows = read_records(data / name / "test.jsonl.gz")
        texts = [row["text"] for row in rows]
        own = defences if code == "en" else normalizers(code)
        figures["words_changed"][name] = {
            key: words_changed(texts if key in ours else texts[:FOR_RIVALS], defence)
            for key, defence in own.items()
        }
        if name in (*FILTERS, "prompt_injection"):  # their bad rows hold real disguises
            harmless = [row["text"] for row in rows if not row["label"]]
            figures["words_changed"][name]["harmless_rows"] = words_changed(harmless, own["normalizer"])
        if code != "en" or name == "sst2":
            figures["words_restored"][name] = {
                key: words_restored(texts[:DISGUISED], code, own[key]) for key in ours
            }
    figures["noisyhate"] = {key: human_disguises(data, defence) for key, defence in defences.items()}
    for recipe in ("deepwordbug", "invisible"):
        figures[recipe] = {name: flips(context, name, recipe, defences) for name in (*FILTERS, "sst2")}
    return figures
