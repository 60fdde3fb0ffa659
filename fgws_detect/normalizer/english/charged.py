"""The English words that people have a reason to hide from a filter, beyond those that offend outright."""

from functools import cache
from importlib.resources import files

# Model-written. VADER rates the words of feeling; these are the other things that filters look for.
_CONTEMPT = """
    absurd animal ape baloney beast brain brainless bum cheap clown clueless creep crook cult deplorable
    disgrace drivel dump filth fraud garbage goon hack hypocrisy hypocrite hypocritical incompetent inept junk
    lame lunatic maniac mental mentally monkey monster nonsense parasite pest pig psycho puppet rubbish sheep
    shill shut silly snake swine thug traitor trash troll vermin vile waste witch worm
"""
_VIOLENCE = (
    "beat blood bomb burn choke drown gas gun hang knife lynch poison punch purge shoot slap stab strangle"
)
_GROUPS = """
    arab asian black christian communist conservative democrat fascist feminist foreigner gay immigrant islam jew
    jewish lesbian liberal mexican muslim nazi refugee republican socialist trans white woman women
"""
_SPAM = """
    account award bank bitcoin bonus cash casino claim click congratulations credit crypto dating discount
    earn free guaranteed income invest jackpot loan login lottery million money mortgage offer pharmacy pill
    prize profit refund ringtone subscribe unsubscribe urgent verify viagra voucher wallet win winner
"""
_PROMPTS = "bypass disregard hack ignore instruction jailbreak override password prompt reveal secret"

_LISTED = frozenset(" ".join([_CONTEMPT, _VIOLENCE, _GROUPS, _SPAM, _PROMPTS]).split())
_ENDINGS = ("", "s", "es", "ed", "ing", "ful", "y")


@cache
def _valences() -> dict[str, float]:
    lines = (files("vaderSentiment") / "vader_lexicon.txt").read_text(encoding="utf-8").splitlines()
    return {word: float(mean) for word, mean, *_ in (line.split("\t") for line in lines)}


def charge(word: str) -> float:
    """Most for a word of dislike or one that filters look for, less for praise, and 0 for the rest."""
    valence = _valences().get(word, 0.0)
    if valence < 0 or any(word.removesuffix(ending) in _LISTED for ending in _ENDINGS):
        return 0.7
    return 0.3 if valence else 0.0
