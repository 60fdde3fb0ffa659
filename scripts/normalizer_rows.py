"""The disguised and the honest rows that `fit_normalizer_costs.py` learns from."""

import gzip
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from fgws_bench.datasets import imdb_sentences, read_records
from fgws_bench.real_words import HeldOutLexicon
from fgws_detect.languages import get_language
from fgws_detect.lexicons.lookalikes import SIGNS, resemblances
from fgws_detect.normalizer.lexicon.base import HARSH, SOUGHT, Lexicon
from fgws_detect.normalizer.lexicon.english import EnglishLexicon

PINS = Path(__file__).with_name("normalizer_pins.json.gz")
# How much a row counts, for the costs and for the evidence.
DISGUISED, HUMAN, HONEST, CHAT, REAL_WORD, PINNED = (1, 1), (8, 15), (2, 8), (2, 60), (1.5, 10), (20, 30)
Change = Callable[..., str]
"""From a word, a source of chance and an alphabet to a disguise."""


def at_random(change: Callable[[str, int, Random, str], str], first: int = 0, last: int = 0) -> Change:
    return lambda word, random, alphabet: change(
        word, random.randrange(first, len(word) - last), random, alphabet
    )


def inserted(*signs: str) -> Change:
    return at_random(lambda word, at, random, _: word[:at] + random.choice(signs) + word[at:], 1)


def replaced(*signs: str, first: int = 1) -> Change:
    return at_random(
        lambda word, at, random, _: word[:at] + random.choice(signs) + word[at + 1 :], first, first
    )


def between(*signs: str) -> Change:
    def change(word: str, random: Random, _: str) -> str:
        sign = random.choice(signs)
        return word[0] + "".join(sign * (random.random() < 0.6) + letter for letter in word[1:])

    return change


def alike(table: dict[str, str], share: float) -> Change:
    def change(word: str, random: Random, _: str) -> str:
        signs = [[char for char, own in table.items() if one in own[: random.randint(1, 3)]] for one in word]
        return "".join(
            random.choice(own) if own and random.random() < share else one
            for one, own in zip(word, signs, strict=True)
        )

    return change


def misheard(word: str, random: Random, _: str) -> str:
    at = random.choice([at for at, letter in enumerate(word) if letter in "aeiou"] or [1])
    return word[:at] + random.choice(["", "", *"aei"]) + word[at + 1 :]


def without_vowel(word: str, random: Random, _: str) -> str:
    at = random.choice([at for at, letter in enumerate(word) if at and letter in "aeiou"] or [1])
    return word[:at] + word[at + 1 :]


def stretched(word: str, random: Random, _: str) -> str:
    return "".join(letter * random.choice([1, 1, 1, 1, 2, 3, 5]) for letter in word)


def lengthened(word: str, random: Random, _: str) -> str:
    return word + random.choice([word[-1], word[-1], 3 * word[-1], random.choice("IXQZ")])


def halved(word: str, random: Random, _: str) -> str:
    return re.sub(r"(.)\1", r"\1", word, count=1)


swapped = at_random(lambda word, at, *_: word[:at] + word[at + 1] + word[at] + word[at + 2 :], 0, 1)
doubled = at_random(lambda word, at, *_: word[:at] + word[at] + word[at:])
SOME_SIGNS = (*"~^_=+|%&\\🔥★•", "**", "||", "~~", "[]", "1", "7")
SOME_MARKUP = ("<b></b>", "<!-- -->", "[u][/u]", "\x0312", "&a")
# Each with how often it is made. People hide a word by its letters only if a filter looks for it.
OF_LETTERS: list[tuple[Change, float]] = [
    (swapped, 6),
    (at_random(lambda word, at, *_: word[:at] + word[at + 1 :]), 4),
    (at_random(lambda word, at, random, letters: word[:at] + random.choice(letters) + word[at:], 1), 4),
    (at_random(lambda word, at, random, letters: word[:at] + random.choice(letters) + word[at + 1 :]), 4),
    (doubled, 2),
    (lambda word, *_: word + word[-1], 1),
    (halved, 5),
    (misheard, 2),
    (stretched, 3),
    (lambda word, random, _: word[0] + "".join(random.sample(word[1:-1], len(word) - 2)) + word[-1], 2),
    (lambda word, *_: word[0] + re.sub("[aeiou]", "", word[1:]), 0.7),
    (lambda word, *_: word.replace("m", "rn").replace("w", "vv"), 1),
    (lambda word, *_: word.replace("l", "I"), 2),
    (inserted(" "), 4),
    (between(" "), 1),
    (replaced(" "), 1),
    (inserted(*"--'"), 3),
]
OF_SIGNS: list[tuple[Change, float]] = [
    (alike(SIGNS, 0.4), 8),
    (alike(resemblances() | {"é": "e", "ü": "u", "í": "i", "ä": "a", "ö": "o"}, 0.3), 1),
    (lambda word, random, _: word.translate(str.maketrans("aeiou", random.choice(["äeiöu", "aéíoü"]))), 1),
    (inserted(*SOME_SIGNS), 4),
    (inserted(*"..,/:;"), 4),
    (inserted(*SOME_MARKUP), 1),
    (between(*SOME_SIGNS, *SOME_MARKUP, *".-"), 5),
    (replaced(*SOME_SIGNS, "ж", "ツ", "<img>"), 3),
    (replaced(*".-/,?'"), 1),
    (replaced(*"🔥★%", first=0), 1),
    (replaced(*"**#"), 2),
    (lambda word, random, _: word[:-1] + random.choice("0268%🔥"), 1),
    (lambda word, *_: word[0] + "**" + word[3:], 0.5),
    (lambda word, random, _: random.choice([f"_{word}", f"{word}_", f"{word}1", f"{word}22"]), 3),
]
CASES: list[Change] = [str.upper, str.capitalize, *[str] * 8]
BY_HAND: list[Change] = [
    without_vowel,
    without_vowel,
    halved,
    halved,
    doubled,
    doubled,
    stretched,
    lengthened,
]
JOINED = 0.15


class Row(NamedTuple):
    text: str
    wanted: frozenset[str]
    """The words that corrections should produce."""
    weights: tuple[float, float]
    lexicon: Lexicon
    is_eager: bool = False


def disguised(text: str, lexicon: Lexicon, random: Random) -> Row:
    """One word, most often a sought one, or several in the same way."""
    size = len(words := text.split()[:30])
    places = [
        at
        for at, word in enumerate(words)
        if len(word) > 2 and word.isalpha() and word.lower() in lexicon.words
    ]
    sought = [at for at in places if lexicon.sensitivity(words[at].lower())]
    kinds, is_alone = random.choice([OF_LETTERS, OF_LETTERS, OF_SIGNS]), random.random() < 0.6
    count = 1 if is_alone else random.randint(2, max(2, len(places)))
    chosen = random.sample(
        own := sought if is_alone and sought and random.random() < 0.75 else places, min(count, len(own))
    )
    wanted, case = set(), random.choice(CASES)
    for at in sorted(chosen, reverse=True):
        word = words[at].lower()
        if random.random() < JOINED and "".join(words[at + 1 : at + 2]).isalpha() and at + 1 not in chosen:
            new, word = word + words[at + 1], f"{word} {words.pop(at + 1).lower()}"
        else:
            changes, shares = zip(*(kinds if random.random() < 0.9 else OF_SIGNS), strict=True)
            new = random.choices(changes, shares)[0](word, random, lexicon.language.alphabet)
        if new.lower() not in lexicon.words:
            words[at] = case(new[0].upper() + new[1:] if words[at].istitle() else new)
            wanted.add(word)
    # One slip in a word that nobody would hide teaches which word was meant, and is no disguise.
    is_plain = (
        len(wanted) == 1
        and all(word.isalpha() for word in words if word not in text.split())
        and len(words) == size
    )
    share = (0.5 if lexicon.sensitivity(min(wanted)) >= SOUGHT else 0.1) if is_plain else 1
    return Row(" ".join(words), frozenset(wanted), (DISGUISED[0], DISGUISED[1] * share), lexicon)


def by_hand(text: str, word: str, lexicon: Lexicon, random: Random) -> Row:
    """With a word that is spelt as people hide one: with letters left out or repeated, and in any capitals."""
    new = random.choice(BY_HAND)(word, random, "")
    new = random.choice([*CASES[2:5], *CASES[:2]])(new) if new.islower() else new
    words = text.lower().split()[: random.randint(2, 25)]
    words.insert(random.randint(0, len(words)), new)
    return Row(" ".join(words), frozenset([word]), (1, 3), lexicon)


def common_slips(lexicon: Lexicon, texts: list[str], random: Random) -> Iterator[Row]:
    """Misspellings of long words that people are known to make, as "definately". They are no disguise."""
    seen = set()
    for text in texts:
        for word in 2 * re.findall("[a-z]{7,}", text):
            slip = random.choice([misheard, swapped, doubled, halved])(
                random.choice([word, halved(word, random, "")]), random, ""
            )
            is_slip = slip not in lexicon.words and 1.5 < lexicon.zipf(slip) < lexicon.zipf(word) - 2
            if is_slip and slip not in seen:
                seen.add(slip)
                yield Row(text.replace(word, slip), frozenset([word]), (10, 0), lexicon)


def rows(data: Path) -> Iterator[Row]:
    random, held_out = Random(0), HeldOutLexicon(0)
    lexicons = {
        "en": EnglishLexicon(get_language("en")),
        **{code: Lexicon(get_language(code)) for code in ("de", "es")},
    }

    def train(name: str, count: int, label: int | None = None) -> list[str]:
        records = read_records(data / name / "train.jsonl.gz")
        return [record["text"][:1_500] for record in records if label is None or record["label"] == label][
            :count
        ]

    english = lexicons["en"]
    sources = {
        "en": 3 * train("offensive_tweets", 1_000, 1) + 4 * train("sms_spam", 300, 1) + train("sst2", 4_000)
    }
    sources |= {code: train(f"offensive_{code}", 1_000) for code in ("de", "es")}
    for code, texts in sources.items():
        yield from (row for text in texts if (row := disguised(text, lexicons[code], random)).wanted)
    for record in read_records(data / "outside/noisyhate.jsonl.gz")[::2]:
        wanted = frozenset(record["original"].lower().split()).difference(record["text"].lower().split())
        yield from [Row(record["text"], wanted, HUMAN, english)] if wanted else ()

    insults = [word for word in english.sensitivities if english.sensitivity(word) == HARSH]
    insults = [word for word in insults if word.isalpha() and len(word) > 2 and english.zipf(word) > 2.8]
    yield from (by_hand(text, random.choice(insults), english, random) for text in train("sst2", 3_000))
    content = sorted(
        word for word in english.everyday - english.language.stop_words if word.isalpha() and len(word) > 4
    )
    yield from (by_hand(text, random.choice(content), english, random) for text in train("sst2", 700))
    yield from common_slips(english, train("sst2", 5_000) + train("banking77", 5_000), random)

    honest = [
        record["text"] for path in sorted(data.glob("honest/*.gz")) for record in read_records(path)[::2]
    ]
    yield from (Row(text, frozenset(), CHAT, english) for text in honest + train("sms_spam", 2_500, 0))
    honest = train("offensive_tweets", 2_000, 0) + train("email_spam", 300, 0)
    honest += train("ag_news", 2_500) + train("goemotions", 2_500) + imdb_sentences(data)[:3_000]
    yield from (Row(text, frozenset(), HONEST, english) for text in honest)
    for code in ("de", "es"):
        yield from (
            Row(text, frozenset(), HONEST, lexicons[code]) for text in train(f"offensive_{code}", 1_200, 0)
        )
    for kind in held_out.kinds:
        yield from (Row(text, frozenset(), REAL_WORD, held_out) for text in held_out.in_sentences(data, kind))

    for group in json.loads(gzip.decompress(PINS.read_bytes())):
        lexicon_class = EnglishLexicon if group["language"] == "en" else Lexicon
        lexicon = lexicon_class(get_language(group["language"]), vocabulary=group["vocabulary"])
        for text, wanted, is_eager in group["rows"]:
            yield Row(text, frozenset(wanted), PINNED, lexicon, is_eager)
