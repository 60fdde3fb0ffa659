"""Model-written words with which `infer_task` questions a model."""

# ruff: noqa: E501

from itertools import combinations

from fgws_detect.text import Edit, Text, apply_edits, fields

# Six words of praise, six of blame, and two swear words that neither praise nor blame.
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


def verdicts(language: str) -> tuple[list[str], list[str], list[str]]:
    """Four texts that praise, four that blame, and the first four again with swearing. By default in English."""
    praise, blame, swearing = (part.split() for part in _WORDS.get(language, _WORDS["en"]).split("|"))
    return _texts(praise), _texts(blame), [f"{' '.join(swearing)}, {text}" for text in _texts(praise)]


def shaped_like(row: Text, text: str) -> Text:
    """`text` with the other cells of `row`, or on both sides if `row` is a pair."""
    return apply_edits(row, [Edit(0, len(side), text, field) for field, side in enumerate(fields(row))])


def _texts(words: list[str]) -> list[str]:
    return [", ".join(four) for four in list(combinations(words, 4))[::4]]
