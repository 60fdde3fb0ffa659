"""Write fgws_detect/normalizer/lexicon/data/foreign.npy: the common words of other languages, from wordfreq.

Reading wordfreq's own lists takes half a second, and the normaliser asks about most words that it corrects.
"""

import numpy as np

from fgws_detect.lexicons.frequencies import common_words
from fgws_detect.lexicons.hashing import hashes_of
from fgws_detect.normalizer.lexicon.foreign import CODES, TABLE, VALUE_BITS, ZIPF_BITS


def entries(code: str) -> np.ndarray:
    zipfs = common_words(code)
    values = [CODES.index(code) << ZIPF_BITS | round(100 * zipf) for zipf in zipfs.values()]
    return hashes_of(list(zipfs)) >> VALUE_BITS << VALUE_BITS | np.array(values, np.uint64)


if __name__ == "__main__":
    np.save(TABLE, np.sort(np.concatenate(list(map(entries, CODES)))))
