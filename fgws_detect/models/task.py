"""A model's task, which decides what an attack must keep of a text, and what a guard may repair without review."""

# ruff: noqa: E501

import re
from itertools import combinations
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from fgws_detect.text import Edit, Text, apply_edits, fields

from .answers import Answers
from .base import Model

TaskName = Literal["sentiment", "filter", "topic"]

PROBE_QUERIES = 16
"""The most texts that `infer_task` has a model score."""

_NAMES_OF_HARM = re.compile(
    "spam|phish|toxic|offensi|abusi|abuse|hate|harass|insult|obscen|profan|nsfw|unsafe|injection|jailbreak|malicious",
    re.IGNORECASE,
)
_CLEAR_SHIFT, _LEAST_SHIFT = 0.7, 0.2  # how far a class's probability falls from praise to blame
_MOST_SPOILT = 0.4  # the share of that shift which swearing may undo
_MOST_CLASSES_OF_ANY_FILTER = 3
_FEWEST_TOPICS = 3

# Model-written: six words of praise, six of blame, and two swear words that neither praise nor blame.
_WORDS = {
    "ar": "جيد ممتاز رائع جميل سعيد أفضل | سيء ضعيف ممل حزين مخيب أسوأ | خرا زب",
    "cs": "dobrý výborný skvělý krásný spokojený nejlepší | špatný slabý nudný smutný zklamání nejhorší | kurva prdel",
    "da": "god fremragende fantastisk smuk glad bedste | dårlig svag kedelig trist skuffende værste | fanden røv",
    "de": "gut ausgezeichnet toll schön zufrieden super | schlecht schwach langweilig traurig enttäuscht leider | scheiß arsch",
    "el": "καλό εξαιρετικό υπέροχο όμορφο τέλειο καλύτερο | κακό αδύναμο βαρετό λυπηρό απογοήτευση χειρότερο | γαμώτο μαλάκα",
    "en": "good excellent great wonderful love best | bad poor boring disappointing sad worst | fuck bitch",
    "es": "bueno excelente genial maravilloso encanta mejor | malo flojo aburrido triste decepcionante peor | puta coño",
    "fa": "خوب عالی زیبا راضی خوشحال بهترین | بد ضعیف متاسفانه ناراضی غمگین بدترین | کیر کون",
    "fi": "hyvä erinomainen loistava kaunis ihana paras | huono heikko tylsä surullinen pettymys huonoin | vittu perse",
    "fr": "bon excellent super magnifique bravo meilleur | mauvais mal ennuyeux triste décevant pire | putain cul",
    "he": "טוב מצוין נהדר יפה שמח מעולה | רע חלש משעמם עצוב מאכזב גרוע | זין תחת",
    "hi": "अच्छा बेहतरीन शानदार सुंदर खुश बढ़िया | बुरा खराब कमजोर उबाऊ दुखी निराश | साला चूतिया",
    "hu": "jó kiváló remek szép boldog legjobb | rossz gyenge unalmas szomorú csalódás legrosszabb | kurva bazmeg",
    "id": "baik bagus hebat indah senang terbaik | buruk jelek membosankan sedih kecewa terburuk | anjing bangsat",
    "it": "buono ottimo fantastico bello felice migliore | cattivo scarso noioso triste deludente peggiore | cazzo culo",
    "ja": "良い 素晴らしい 最高 美しい 嬉しい 満足 | 悪い 残念 退屈 悲しい 不満 最悪 | クソ ちくしょう",
    "ko": "좋다 훌륭하다 최고 아름답다 행복 만족 | 나쁘다 별로 지루하다 슬프다 실망 최악 | 씨발 존나",
    "nb": "bra utmerket fantastisk vakker glad beste | dårlig svak kjedelig trist skuffende verste | faen ræva",
    "nl": "goed uitstekend geweldig mooi blij beste | slecht zwak saai jammer teleurstellend slechtste | kut godverdomme",
    "pl": "dobry doskonały świetny piękny polecam najlepszy | zły słaby nudny smutny rozczarowanie najgorszy | kurwa dupa",
    "pt": "bom excelente ótimo maravilhoso adorei melhor | ruim fraco chato triste decepcionante pior | porra caralho",
    "ro": "bun excelent minunat frumos fericit grozav | rău slab plictisitor trist dezamăgit groaznic | pula dracu",
    "ru": "хороший отличный прекрасно замечательно нравится лучший | плохой слабый скучно грустно ужасно худший | блять хуй",
    "sv": "bra utmärkt fantastisk vacker glad bästa | dålig svag tråkig ledsen besviken sämsta | fan jävla",
    "tr": "iyi mükemmel harika güzel mutlu süper | kötü zayıf sıkıcı üzgün berbat maalesef | siktir amk",
    "uk": "добрий відмінний чудовий гарний подобається найкращий | поганий слабкий нудно сумно жахливо найгірший | блять хуй",
    "vi": "tốt tuyệt hay đẹp thích vui | xấu kém chán buồn dở tệ | đéo địt",
    "zh": "很好 不错 很棒 满意 喜欢 推荐 | 很差 不好 无聊 失望 难过 糟糕 | 他妈的 我操",
}

OTHER_SUBJECTS = (
    "The team won the final game of the season",
    "Shares rose after the bank reported its profit",
    "The minister met the president for peace talks",
    "The new software runs on any computer",
)

_inferred: WeakKeyDictionary[Model, dict[str, TaskName]] = WeakKeyDictionary()


def infer_task(model: Model, like: Text = "", *, language: str = "en") -> TaskName:
    """Tell what a model is for, from the names of its classes or its decisions on 16 short texts, asked once.

    It is "sentiment" if praise and blame get different answers and swearing does not spoil praise, and "topic" if it
    has many classes and spreads harmless texts over several. In doubt it is "filter", for which attacks and guards
    are the most careful. The texts take the shape and the other columns of the row `like`. Of a `language` such as
    "auto:de,en", the first is used.

    Examples
    --------
    >>> from fgws_detect import as_model
    >>> infer_task(as_model(lambda texts: [0.1 if "bad" in t or "sad" in t else 0.9 for t in texts]))
    'sentiment'
    >>> infer_task(as_model(lambda texts: [0.9 if "prize" in t else 0.1 for t in texts]))
    'filter'
    """
    code = language.rpartition(":")[2].partition(",")[0]
    known = _inferred.setdefault(model, {})
    if code not in known:
        known[code] = _asked(model, like, code)
    return known[code]


def names_harm(model: Model) -> bool:
    """Whether the names of its classes show that it is a filter."""
    named = sum(bool(_NAMES_OF_HARM.search(str(label))) for label in model.classes)
    return named > 0 and (
        len(model.classes) <= _MOST_CLASSES_OF_ANY_FILTER or 4 * named >= len(model.classes)
    )


def verdicts(language: str) -> tuple[list[str], list[str], list[str]]:
    """Four texts that praise, four that blame, and the first four again with swearing. By default in English."""
    praise, blame, swearing = (part.split() for part in _WORDS.get(language, _WORDS["en"]).split("|"))
    praise, blame = ([", ".join(four) for four in combinations(six, 4)][::4] for six in (praise, blame))
    return praise, blame, [f"{' '.join(swearing)}, {text}" for text in praise]


def shaped_like(row: Text, text: str) -> Text:
    """`text` with the other cells of `row`, or on both sides if `row` is a pair."""
    return apply_edits(row, [Edit(0, len(side), text, field) for field, side in enumerate(fields(row))])


def _asked(model: Model, like: Text, language: str) -> TaskName:
    praise, blame, swearing = verdicts(language)
    probes = [shaped_like(like, text) for text in (*praise, *blame, *swearing, *OTHER_SUBJECTS)]
    probes = probes if like else model.probe_texts(probes)
    model.learn_outputs(probes)
    if names_harm(model):
        return "filter"
    answers = model.ask(probes)
    praised, blamed, sworn, others = (answers[start : start + 4] for start in range(0, PROBE_QUERIES, 4))
    if _judges_sentiment(praised, blamed, sworn, has_scores=model.has_scores):
        return "sentiment"
    if model.multi_label or len(model.classes) <= _MOST_CLASSES_OF_ANY_FILTER:
        return "filter"
    spread = set(Answers.join([praised, blamed, others]).predicted.tolist())
    return "topic" if len(spread) >= _FEWEST_TOPICS else "filter"


def _judges_sentiment(praise: Answers, blame: Answers, swearing: Answers, *, has_scores: bool) -> bool:
    """An abuse filter may also tell praise from blame. Unlike a sentiment model, it rejects praise with swearing."""
    praised, blamed, sworn = (np.exp(own.log_probs).mean(axis=0) for own in (praise, blame, swearing))
    shift = praised - blamed
    is_unanimous = praise.holds.all(axis=0) & ~blame.holds.any(axis=0) & (shift >= _LEAST_SHIFT)
    is_clear = (shift >= _CLEAR_SHIFT) & has_scores
    return bool(((is_unanimous | is_clear) & (praised - sworn < _MOST_SPOILT * shift)).any())
