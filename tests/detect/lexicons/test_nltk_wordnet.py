"""NLTK's own reader, over a WordNet of one meaning."""

import pickle

import nltk
import pytest
from nltk.corpus.reader.wordnet import WordNetCorpusReader
from sklearn.base import clone

from fgws_attacks.settings import Settings
from fgws_detect import AdversarialDetector, FGWSDetector, FGWSTransformer, load
from fgws_detect.lexicons.thesaurus import as_thesaurus

FILES = {
    "lexnames": "00\tadj.all\t3\n",
    "data.adj": "00000000 00 a 02 wonderful 0 pellucid 0 000 | very good\n",
    "index.adj": "pellucid a 1 0 1 0 00000000\nwonderful a 1 0 1 1 00000000\n",
    "cntlist.rev": "pellucid%3:00:00:: 1 2\nwonderful%3:00:00:: 1 7\n",
}


@pytest.fixture
def wordnet(tmp_path, monkeypatch):
    folder = tmp_path / "corpora" / "wordnet"
    folder.mkdir(parents=True)
    for name in WordNetCorpusReader._FILES:
        (folder / name).write_text(FILES.get(name, ""))
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    with pytest.warns(UserWarning, match="multilingual"):
        reader = WordNetCorpusReader(nltk.data.find("corpora/wordnet"), None)
    reader.synsets("wonderful")  # opens the data file, as any use does
    return reader


def test_the_table_is_derived_from_the_reader(wordnet):
    assert as_thesaurus(wordnet).table() == "ADJ pellucid\t2,wonderful:0\t\nADJ wonderful\t7,pellucid:0\t"


def test_the_transformer_survives_clone_and_pickle(wordnet):
    fitted = clone(FGWSTransformer(synonyms=wordnet, percentile=100)).fit(["wonderful wonderful film"])
    for twin in (fitted, pickle.loads(pickle.dumps(fitted))):
        assert twin.transform(["a pellucid film"]) == ["a wonderful film"]
    assert fitted.synonyms is wordnet


@pytest.mark.parametrize("kind", [FGWSDetector, AdversarialDetector])
def test_a_detector_survives_clone_pickle_and_saving(kind, wordnet, review_model, review_sample, tmp_path):
    texts = ["a pellucid film", *review_sample.texts[:5]]
    detector = clone(kind(review_model, synonyms=wordnet)).fit(review_sample.texts)
    detector.save(tmp_path / "guard")
    unpickled = pickle.loads(pickle.dumps(detector))
    refitted = clone(unpickled).fit(review_sample.texts)
    for twin in (unpickled, refitted, load(tmp_path / "guard", model=review_model)):
        assert twin.score_samples(texts) == pytest.approx(detector.score_samples(texts))


def test_attack_settings_survive_pickle(wordnet):
    synonyms = pickle.loads(pickle.dumps(Settings(synonyms=wordnet))).synonyms
    assert synonyms.synonyms("wonderful", "ADJ") == ["pellucid"]
