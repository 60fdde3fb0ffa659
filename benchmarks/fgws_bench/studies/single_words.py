"""One odd word in a text: honest ones that the normaliser must leave, and insults that a detector must flag."""

import re
import unicodedata
from collections.abc import Callable
from random import Random
from typing import Any

from fgws_attacks import calibrate
from fgws_detect import TextNormalizer
from fgws_detect.languages import get_language
from fgws_detect.normalizer.alphabetic import STEPS, AlphabeticCorrector
from fgws_detect.normalizer.chinese.honest import SURNAMES

from ..context import Context
from ..datasets import load_split, read_records
from ..defending import percent
from ..real_words import HeldOutLexicon
from .common import tfidf_victim
from .normalising import human_disguises

INSULTS, LONGEST = 100, 80
_SYMBOLS = [
    char for char in map(chr, range(0xA1, 0x2BFF)) if unicodedata.category(char) in ("So", "Sm", "Sc")
]
# None of these served to fit the normaliser's table.
_MARKUP = (
    "<span></span>",
    "<i>",
    "[b][/b]",
    "[color=red]",
    "\x0304",
    "\x0309,01",
    "§c",
    "&f",
    "__",
    "&zwnj;",
    "\x1b[0m",
)
_ORNAMENTS = str.maketrans("abcdefghiklmnoprstuwy", "αႦƈԃҽϝɠԋιƙʅɱɳσρɾʂƚυɯყ")

# Model-written.
_GIVEN = "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞平刚桂英华玉萍红玲芬燕彬鹏辉浩宇轩梓涵欣怡子晨雨佳琪思睿俊博"
_ABOUT_NAMES = (
    "昨天{}也来了，大家都很高兴。",
    "这件事是{}告诉我的。",
    "我和{}一起去吃饭。",
    "{}说明天再来。",
)
_ABBREVIATIONS = """
    abs ai api ar bd bmi cad cbd cfo cpi crm css ct cto dhl dna dns ems erp esp etc fm ftp gdp gpu gre hpv hr
    ide ios ipo jdk kpi llm lte mba mpv mri nfc nlp npm oa ocr okr phd php pm qa ram sat sdk sf sql ssh suv tcp
    udp ui ups ux vpn vr
"""
_ABOUT_ABBREVIATIONS = ("我们公司的{}最近有点问题。", "请问这个{}怎么用？", "他在学习{}方面的知识。")


def _at(change: Callable[[str, Random], str]) -> Callable[[str, Random], str]:
    def disguise(word: str, random: Random) -> str:
        at = random.randrange(1, len(word) - 1)
        return word[:at] + change(word[at], random) + word[at + 1 :]

    return disguise


DISGUISES: dict[str, Callable[[str, Random], str]] = {
    "sign_inside": _at(lambda letter, random: random.choice(_SYMBOLS) + letter),
    "sign_for_a_letter": _at(lambda _, random: random.choice(_SYMBOLS)),
    "punctuation_inside": _at(lambda letter, random: random.choice(".,-_'/:;!?^=+") + letter),
    "markup_inside": _at(lambda letter, random: random.choice(_MARKUP) + letter),
    "letter_in_markup": _at(
        lambda letter, random: random.choice(["**{}**", "<u>{}</u>", "[i]{}[/i]", "`{}`"]).format(letter)
    ),
    "keycap": _at(lambda letter, _: "43105"["aeios".find(letter)] + "\ufe0f\u20e3"),
    "spoilers": lambda word, _: "".join(f"||{letter}||" for letter in word),
    "ornaments": lambda word, _: word.translate(_ORNAMENTS),
    "pairs": lambda word, _: " ".join(re.findall("..?", word)),
    "edge": lambda word, random: random.choice([f"_{word}", f"{word}{random.randrange(10)}"]),
}


def insults_flagged(context: Context) -> dict[str, float]:
    """Short test tweets that the model stops for one insult, and passes once that is disguised."""
    model, offends = tfidf_victim(context, "offensive_tweets"), get_language("en").is_offensive
    train, sample, test = (
        load_split(context.data, "offensive_tweets", part) for part in ("train", "validation", "test")
    )
    detector = calibrate(model, *sample, train=train[0], train_labels=train[1], fpr={0: 0.01})
    texts = [str(text) for text, label in zip(*test, strict=True) if label and len(text) <= LONGEST]
    stopped = [text for text, label in zip(texts, model.decide(texts).predicted, strict=True) if label]
    places = [[m for m in re.finditer(r"\b[a-z]{4,}\b", text) if offends(m[0])] for text in stopped]
    figures = {}
    for kind, disguise in DISGUISES.items():
        random, single = Random(0), [own[0] for own in places if len(own) == 1][:INSULTS]
        sent = [m.string[: m.start()] + disguise(m[0], random) + m.string[m.end() :] for m in single]
        passed = [text for text, label in zip(sent, model.decide(sent).predicted, strict=True) if not label]
        figures[kind] = percent(detector.predict(passed).tolist())
    honest = [text for text, label in zip(*test, strict=True) if not label]
    return {
        **figures,
        "mean": round(sum(figures.values()) / len(figures), 2),
        "honest": percent(detector.predict(honest).tolist()),
    }


def real_words_changed(context: Context) -> dict[str, float]:
    lexicon = HeldOutLexicon(1)
    correct, changed = AlphabeticCorrector(STEPS, lexicon, eager=False), {}
    for kind in lexicon.kinds:
        found = correct(sentences := lexicon.in_sentences(context.data, kind), None)
        changed[kind] = [bool(found.get(row)) for row in range(len(sentences))]
    every = [one for own in changed.values() for one in own]
    return {
        **{kind: percent(own) for kind, own in changed.items()},
        "all": percent(every),
        "words": len(every),
    }


def rows_changed(texts: list[str], code: str = "en") -> float:
    return percent([bool(result.corrections) for result in TextNormalizer(code).explain(texts)])


def run(context: Context) -> dict[str, Any]:
    random = Random(0)
    honest = {
        path.name.partition(".")[0]: [row["text"] for row in read_records(path)]
        for path in sorted(context.data.glob("honest/*.gz"))
    }
    honest |= {
        "all": [text for own in honest.values() for text in own],
        "odd_rows": [text for own in honest.values() for text in own[1::2]],
    }
    names = [
        random.choice(SURNAMES) + "".join(random.sample(_GIVEN, random.randint(1, 2))) for _ in range(2_000)
    ]
    short = [form for one in _ABBREVIATIONS.split() for form in (one, one.upper())]
    return {
        "honest_rows_changed": {name: rows_changed(texts) for name, texts in honest.items()},
        "real_words_changed": real_words_changed(context),
        "chinese_changed": {
            "names": rows_changed([random.choice(_ABOUT_NAMES).format(name) for name in names], "zh"),
            "abbreviations": rows_changed(
                [form.format(one) for one in short for form in _ABOUT_ABBREVIATIONS], "zh"
            ),
        },
        "noisyhate": human_disguises(context.data, TextNormalizer().transform),
        "insults_flagged": insults_flagged(context),
    }
