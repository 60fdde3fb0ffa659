"""The texts that the fixtures are fitted on and probed with. All are model-written."""

import itertools
import json
from importlib.resources import files
from random import Random

NEIGHBORS = {"superb": ["good", "great"], "dreary": ["dull", "bad"], "tiresome": ["boring", "dull"]}
CHINESE_NEIGHBORS = {"可口": ["好吃"], "称心": ["满意"], "洁净": ["干净"], "扫兴": ["失望"]}


def shipped(name):
    """The texts and labels of one of the demo's samples."""
    lines = files("fgws_attacks").joinpath(f"data/{name}.jsonl").read_bytes().splitlines()
    rows = list(map(json.loads, lines))
    return [row["text"] for row in rows], [row["label"] for row in rows]


def _combinations(*parts):
    texts = list(map("".join, itertools.product(*parts)))
    Random(0).shuffle(texts)
    return texts


CHINESE = _combinations(
    ["这家店的菜", "今天的外卖", "酒店的早餐", "楼下的面条", "他们家的饺子", "这次点的套餐"],
    ["很好吃", "非常新鲜", "让人满意", "看着很干净", "太难吃了", "让我失望", "味道很差", "实在糟糕"],
    ["。", "，送得也快。", "，价格一般。", "，朋友也这么说。"],
)
GERMAN_HAM = _combinations(
    ["Wir treffen uns ", "Ich warte ", "Meine Schwester arbeitet ", "Die Kinder spielen ", "Wir essen "],
    ["heute Abend ", "morgen früh ", "am Wochenende ", "nach der Schule ", "nächste Woche "],
    [
        "im Garten.",
        "bei meinen Eltern.",
        "in der Küche, bis später!",
        "neben der großen Brücke.",
        "zu Hause.",
    ],
)
GERMAN_SPAM = _combinations(
    ["Ihr Gewinn ", "Ein Gutschein ", "Der günstige Kredit ", "Dein neues Handy "],
    ["wartet kostenlos auf Sie", "ist sofort verfügbar", "liegt bereit"],
    [", jetzt hier klicken!", ". Antworten Sie sofort."],
)
OTHER_LANGUAGES = [
    "Félicitations, vous avez gagné un téléphone gratuit, appelez ce numéro aujourd'hui.",
    "Поздравляем, вы выиграли денежный приз, позвоните нам сегодня.",
    "Ganaste un premio, llama ahora para recibirlo.",
]
ODD = [
    "",
    "Cl4im y0ur fr33 c4sh pr1ze n0w",
    "xqzt vbnk wrtp lkjh gfds",
    "See you at six, and bring the kids if you can. xqzt vbnk wrtp lkjh gfds zzkv I will cook dinner for all of us.",
    "Sovereign bullion dividends accrue: liquidate mortgages, consolidate premiums, acquire cryptocurrency",
    "Have a look at https://example.com/free-cash-prize #winner @claim_now",
    "Grüsse aus Muenchen",
]
