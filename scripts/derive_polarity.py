"""Write attacks/fgws_attacks/data/polarity.json.gz: an estimated rating for common words that the lexicons lack.

A kernel regression from MiniLM's word vectors to VADER's ratings. Needs the torch extra.
"""

import gzip
import json
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import cross_val_predict
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from fgws_attacks.constraints.meaning import is_ordinary
from fgws_detect.languages import get_language
from fgws_detect.models.transformers.encoder import SentenceEncoder, default_encoder

TARGET = Path(__file__).parents[1] / "attacks/fgws_attacks/data/polarity.json.gz"
WORDS, FAINT = 60_000, 0.05


def main() -> None:
    rated = SentimentIntensityAnalyzer().lexicon
    words = list(filter(is_ordinary, islice(get_language("en").frequencies(), WORDS)))
    vectors = SentenceEncoder(default_encoder("en")).encode(words)
    known = [row for row, word in enumerate(words) if word in rated]
    ratings = np.array([rated[words[row]] / 4 for row in known])
    regression = KernelRidge(alpha=0.3, kernel="rbf", gamma=1.0)
    agrees = np.sign(cross_val_predict(regression, vectors[known], ratings)) == np.sign(ratings)
    print(f"The sign is right for {agrees.mean():.0%} of {len(known):,} held-out words.")
    estimates = regression.fit(vectors[known], ratings).predict(vectors).tolist()
    table = {
        w: round(e, 2) for w, e in zip(words, estimates, strict=True) if w not in rated and abs(e) >= FAINT
    }
    TARGET.write_bytes(gzip.compress(json.dumps(table, sort_keys=True).encode(), mtime=0))


if __name__ == "__main__":
    main()
