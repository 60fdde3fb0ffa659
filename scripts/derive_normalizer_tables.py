"""Write the tables in fgws_detect/normalizer/lexicon/data, which would take over half a second to build at start-up.

Run it again when wordfreq or english.npz changes.
"""

import gzip
import json
from importlib.resources import files

import numpy as np
from textblob.en import sentiment

from fgws_detect.languages import get_language
from fgws_detect.languages.english.arrays import english_words
from fgws_detect.lexicons.frequencies import common_words
from fgws_detect.lexicons.hashing import hashes_of
from fgws_detect.normalizer.lexicon.base import EVERYDAY, FELT, HARSH, SOUGHT
from fgws_detect.normalizer.lexicon.english import SENSITIVE, TARGETS, EnglishLexicon
from fgws_detect.normalizer.lexicon.foreign import CODES, TABLE, VALUE_BITS, ZIPF_BITS

# Model-written. VADER rates the words of feeling; these are the other things that filters look for.
CONTEMPT = """
    absurd animal ape baloney beast bigot brain brainless brat bum cheap chump clown clueless coward creep crook
    cult deplorable disgrace dog donkey dope dork drivel dummy dump filth fraud freak fruitcake garbage goofy
    goon greasy hack hag hypocrisy hypocrite hypocritical imbecile incompetent inept junk lame loon louse
    lunatic maggot maniac mental mentally monkey monster mouth nonsense nut parasite pest pig prick psycho punk
    puppet rat reptile reptilian rubbish scum sheep shill shut silly skunk sleaze slime slob snake swine thug
    toad traitor trash troll turkey twit vermin vile waste weasel wimp witch worm zombie
"""
VIOLENCE = (
    "beat blood bomb burn choke drown gas gun hang knife lynch poison punch purge shoot slap stab strangle"
)
GROUPS = """
    arab asian atheist black catholic christian communist conservative democrat fascist feminist foreigner gay
    hindu immigrant indian islam jew jewish leftist lesbian liberal mexican muslim nazi refugee religion
    republican socialist trans white woman women
"""
SPAM = """
    account award bank bitcoin bonus cash casino claim click congratulations credit crypto dating discount
    earn free guaranteed income invest jackpot loan login lottery million money mortgage offer pharmacy pill
    prize profit refund ringtone subscribe unsubscribe urgent verify viagra voucher wallet win winner
"""
PROMPTS = "bypass disregard hack ignore instruction jailbreak override password prompt reveal secret"

HARSH_WORDS, SOUGHT_WORDS = f"{CONTEMPT} {VIOLENCE} {GROUPS}".split(), f"{SPAM} {PROMPTS}".split()
ENDINGS = ("", "s", "es", "d", "ed", "er", "ers", "ing", "ful", "y", "ly", "ish", "ness", "ity")


def english_sensitivities() -> dict[str, int]:
    """For a normaliser without a model: by VADER's and TextBlob's ratings, and by the lists above."""
    lexicon, listed = EnglishLexicon(get_language("en")), english_words()
    lines = (files("vaderSentiment") / "vader_lexicon.txt").read_text(encoding="utf-8").splitlines()
    valences = {word: float(mean) for word, mean, *_ in (line.split("\t") for line in lines)}
    polarities = {word: senses[None][0] for word, senses in sentiment.items()}
    # The rarer synonyms of a word of contempt have few other senses.
    synonyms = [
        other for word in CONTEMPT.split() for other in listed.synonyms(word) if listed.get(other, 0) < 3.5
    ]
    sought = [*SOUGHT_WORDS, *synonyms, *(w for w in valences if valences[w] <= -1)]
    sought += [word for word, polarity in polarities.items() if polarity <= -0.2]
    harsh = [
        *HARSH_WORDS,
        *(w for w in valences if valences[w] <= -2),
        *(w for w in polarities if polarities[w] <= -0.5),
    ]
    levels = dict.fromkeys(valences, FELT)
    for level, words in ((SOUGHT, sought), (HARSH, harsh)):
        levels |= {
            word + ending: level for word in words for ending in (ENDINGS if len(word) > 3 else ("", "s"))
        }
    return {word: levels[word] for word in sorted(levels) if word in lexicon.words}


def foreign_entries(code: str) -> np.ndarray:
    zipfs = common_words(code)
    values = [CODES.index(code) << ZIPF_BITS | round(100 * zipf) for zipf in zipfs.values()]
    return hashes_of(list(zipfs)) >> VALUE_BITS << VALUE_BITS | np.array(values, np.uint64)


def english_targets() -> list[str]:
    """The words that a correction of spelling may produce: everyday ones, and the dictionary's but for the rarest."""
    lexicon, listed = EnglishLexicon(get_language("en")), english_words()
    words = listed.ordinary.intersection(listed.commonest(1.5)) | lexicon.words.intersection(
        listed.commonest(EVERYDAY)
    )
    return sorted(filter(lexicon.is_target, words))


if __name__ == "__main__":
    np.save(TABLE, np.sort(np.concatenate(list(map(foreign_entries, CODES)))))
    SENSITIVE.write_bytes(gzip.compress(json.dumps(english_sensitivities()).encode(), mtime=0))
    TARGETS.write_bytes(gzip.compress("\n".join(english_targets()).encode(), mtime=0))
