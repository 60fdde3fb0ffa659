"""Write the tables in fgws_detect/normalizer/lexicon/data, which would take over half a second to build at start-up.

Run it again when wordfreq or english.npz changes.
"""

import gzip

import numpy as np

from fgws_detect.languages import get_language
from fgws_detect.languages.english.arrays import english_words
from fgws_detect.lexicons.frequencies import common_words
from fgws_detect.lexicons.hashing import hashes_of
from fgws_detect.normalizer.lexicon.base import EVERYDAY
from fgws_detect.normalizer.lexicon.english import TARGETS, EnglishLexicon
from fgws_detect.normalizer.lexicon.foreign import CODES, TABLE, VALUE_BITS, ZIPF_BITS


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
    TARGETS.write_bytes(gzip.compress("\n".join(english_targets()).encode(), mtime=0))
