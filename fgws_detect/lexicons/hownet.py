"""Sememe synonyms from HowNet, read through OpenHowNet. HowNet's terms forbid us to ship its data."""

import io
import os
from collections import defaultdict
from contextlib import redirect_stdout
from functools import lru_cache
from pathlib import Path
from typing import Any

from fgws_detect.errors import InputError, require, summarize

from .frequencies import zipf_frequencies
from .thesaurus import PARTS_OF_SPEECH, PartOfSpeech

_DEFAULT_FOLDER = "~/.openhownet"
_FILES = ("HowNet_dict_complete", "sememe_all", "sememe_triples_taxonomy.txt")
_NAME = "ProperName|专"

_Meaning = tuple[str, frozenset[str]]


class HowNet:
    """Two words are synonyms if they have senses with the same part of speech and the same set of sememes."""

    def __init__(self, dictionary: Any, language: str) -> None:
        """`dictionary` is an `OpenHowNet.HowNetDict`."""
        self._language = language
        self._meanings: dict[tuple[str, str], set[_Meaning]] = defaultdict(set)
        self._words: dict[_Meaning, set[str]] = defaultdict(set)
        for sense in dictionary.get_all_senses():
            word = getattr(sense, f"{language}_word").strip()
            pos = getattr(sense, f"{language}_grammar").upper()
            sememes = frozenset(sememe.en_zh for sememe in sense.sememes)
            # All cities of a country share their sememes, and they are not synonyms.
            if word and word == word.lower() and pos in PARTS_OF_SPEECH and sememes and _NAME not in sememes:
                self._meanings[word, pos].add((pos, sememes))
                self._words[pos, sememes].add(word)

    def synonyms(self, lemma: str, pos: PartOfSpeech) -> list[str]:
        """First those that have the fewest other meanings, and among them the commonest."""
        meanings = self._meanings.get((lemma, pos), set())
        words = {word for meaning in meanings for word in self._words[meaning]} - {lemma}
        frequencies = zipf_frequencies(self._language)

        def order(word: str) -> tuple[float, float, str]:
            its_own = self._meanings[word, pos]
            return -len(meanings & its_own) / len(its_own), -frequencies.get(word, 0.0), word

        return sorted(words, key=order)


def find_hownet(folder: str | os.PathLike[str] | None = None) -> Path | None:
    """The `resources` folder at or in `folder`, or else where `OpenHowNet.download()` leaves it."""
    root = Path(folder or _DEFAULT_FOLDER).expanduser()
    places = (root / "resources", root)
    return next((p.resolve() for p in places if all((p / name).is_file() for name in _FILES)), None)


def load_hownet(folder: str | os.PathLike[str] | None = None, *, language: str = "en") -> HowNet:
    """Read HowNet. OpenHowNet's files are pickles, which can run code: point only to a folder that you trust.

    Parameters
    ----------
    folder : str or path-like, optional
        OpenHowNet's `resources` folder, or the one that holds it. By default where `OpenHowNet.download()` leaves it.
    language : {"en", "zh"}, default "en"

    Returns
    -------
    HowNet
        A thesaurus, for `synonyms`.
    """
    if language not in ("en", "zh"):
        raise InputError(f"HowNet covers en and zh, not {language!r}")
    resources = find_hownet(folder)
    if resources is None:
        raise InputError(
            f"no HowNet data in {folder or _DEFAULT_FOLDER}: get it with "
            "python -c 'import OpenHowNet; OpenHowNet.download()', or point to its folder with --hownet"
        )
    return _load(resources, language)


@lru_cache(maxsize=2)
def _load(resources: Path, language: str) -> HowNet:
    library = require("OpenHowNet", "hownet")
    if resources.name != "resources":
        raise InputError(f"OpenHowNet reads only a folder named 'resources': rename {resources}")
    # The library takes its folder from a module global, and greets on standard output.
    usual = library.Download.OPENHOWNET_RESOURCE_PATH
    library.Download.OPENHOWNET_RESOURCE_PATH = str(resources.parent)
    try:
        with redirect_stdout(io.StringIO()):
            return HowNet(library.HowNetDict(), language)
    except Exception as error:  # unpickling a damaged file can raise anything
        raise InputError(f"the HowNet data in {resources} is damaged ({summarize(error)})") from error
    finally:
        library.Download.OPENHOWNET_RESOURCE_PATH = usual
