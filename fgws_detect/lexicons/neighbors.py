"""Words that lie close in an embedding space. Close is not synonymous: antonyms are neighbours too."""

import gzip
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np
from numpy.typing import NDArray

from fgws_detect.errors import InputError, summarize

from .frequencies import zipf_frequencies

if TYPE_CHECKING:
    from fgws_detect.models.transformers.encoder import SentenceEncoder

Vectors = NDArray[np.float32]

COMMON_WORDS = 20_000
"""How many of a language's words an encoder's neighbours are drawn from, unless a vocabulary is given."""
MAX_VECTORS = 400_000
"""How many lines of a vector file are read. Such files list the commonest words first."""
_BLOCK = 256
_FILE_SUFFIXES = (".json", ".txt", ".vec", ".gz")


class ListedNeighbors:
    """Ready-made lists, the nearest first. They have no distances, so `min_similarity` does not apply."""

    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        self._lists = lists

    def nearest(
        self,
        words: Iterable[str],
        *,
        count: int,
        vocabulary: Collection[str] | None = None,
        min_similarity: float = 0.0,
    ) -> dict[str, list[str]]:
        allowed = None if vocabulary is None else set(vocabulary)
        found = {}
        for word in words:
            others = [one for one in self._lists.get(word, ()) if one != word]
            found[word] = [one for one in others if allowed is None or one in allowed][:count]
        return found


class _Space:
    """Search by cosine, for a subclass that has unit vectors."""

    def vectors(self, words: Sequence[str]) -> Vectors:
        """A row for each word; zeros for an unknown one."""
        raise NotImplementedError

    def _own_vocabulary(self) -> tuple[Sequence[str], Vectors]:
        raise NotImplementedError

    def nearest(
        self,
        words: Iterable[str],
        *,
        count: int,
        vocabulary: Collection[str] | None = None,
        min_similarity: float = 0.0,
    ) -> dict[str, list[str]]:
        """For each lower-case word, the `count` nearest other words of `vocabulary`, the nearest first.

        A word that the source does not know gets an empty list. `min_similarity` is a cosine.
        """
        if vocabulary is None:
            known, matrix = self._own_vocabulary()
        else:
            known = sorted(set(vocabulary))
            matrix = self.vectors(known)
        asked = list(dict.fromkeys(words))
        found = {}
        for start in range(0, len(asked), _BLOCK):
            block = asked[start : start + _BLOCK]
            for word, cosines in zip(block, self.vectors(block) @ matrix.T, strict=True):
                best = _highest(cosines, count + 1, min_similarity)
                found[word] = [known[i] for i in best if known[i] != word][:count]
        return found


Neighbors = ListedNeighbors | _Space


def _highest(cosines: Vectors, count: int, floor: float) -> list[int]:
    if len(cosines) > count:
        floor = max(floor, np.partition(cosines, -count)[-count])
    kept = np.flatnonzero((cosines >= floor) & (cosines > 0))
    return [int(i) for i in kept[np.argsort(-cosines[kept], kind="stable")]]


class VectorNeighbors(_Space):
    """A table of word vectors, such as GloVe's or the counter-fitted ones."""

    def __init__(self, words: Sequence[str], vectors: Vectors) -> None:
        self._words = words
        self._rows = {word: row for row, word in enumerate(words)}
        unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        self._matrix = np.vstack([unit, np.zeros_like(unit[:1])])

    def vectors(self, words: Sequence[str]) -> Vectors:
        return self._matrix[[self._rows.get(word, -1) for word in words]]

    def _own_vocabulary(self) -> tuple[Sequence[str], Vectors]:
        return self._words, self._matrix[:-1]


def token_neighbors(network: Any, tokenizer: Any) -> VectorNeighbors:
    """Neighbours by a transformer's input embeddings, among its tokens that are whole lower-case words."""
    pieces = sorted(tokenizer.get_vocab().items())
    # BPE and SentencePiece vocabularies mark the tokens that start a word.
    mark = next(
        (mark for mark in "Ġ▁" if 4 * sum(piece[:1] == mark for piece, _ in pieces) > len(pieces)), ""
    )
    words = ((piece.removeprefix(mark), row) for piece, row in pieces if piece.startswith(mark))
    rows = {word: row for word, row in words if word.isalpha() and word == word.lower()}
    table = network.get_input_embeddings().weight.detach()[list(rows.values())].float().cpu().numpy()
    return VectorNeighbors(list(rows), table - table.mean(axis=0))


class EncoderNeighbors(_Space):
    """Each word is encoded as a sentence of its own, so any word has a vector."""

    def __init__(self, encoder: "SentenceEncoder", language: str = "en") -> None:
        self._encoder = encoder
        common = (word for word in _commonest(language) if word.isalpha())
        self._common = list(islice(common, COMMON_WORDS))
        self._rows = {word: row for row, word in enumerate(self._common)}

    @cached_property
    def _matrix(self) -> Vectors:
        return self._encoder.encode_cached(self._common)

    def vectors(self, words: Sequence[str]) -> Vectors:
        vectors = self._matrix[[self._rows.get(word, 0) for word in words]]
        if rare := [i for i, word in enumerate(words) if word not in self._rows]:
            vectors[rare] = self._encoder.encode([words[i] for i in rare])
        return vectors

    def _own_vocabulary(self) -> tuple[Sequence[str], Vectors]:
        return self._common, self._matrix


def _commonest(language: str) -> Iterable[str]:
    """The words of a language from the commonest down. Those of "auto:de,en" take turns."""
    codes = ["en"] if language == "auto" else language.removeprefix("auto:").split(",")
    return dict.fromkeys(chain.from_iterable(zip(*map(zipf_frequencies, codes), strict=False)))


def load_neighbors(
    source: str | os.PathLike[str], *, language: str = "en", device: str = "auto"
) -> Neighbors:
    """From a Hugging Face encoder's name or folder, or from a file, gzipped or not.

    A `.json` file maps each word to its neighbours. Any other has a word and its vector on each line, as
    GloVe, fastText and word2vec write them.

    Parameters
    ----------
    source : str or path-like
    language : str, default "en"
        Whose common words an encoder's neighbours are drawn from.
    device : str, default "auto"
        Where an encoder runs.

    Returns
    -------
    Neighbors

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "v.txt").write_text("good 1 0\\nfine 0.9 0.1\\ncold 0 1\\n")
    ...     load_neighbors(Path(folder, "v.txt")).nearest(["good"], count=1)
    {'good': ['fine']}
    """
    path = Path(source)
    if not path.is_file():
        if path.suffix.lower() in _FILE_SUFFIXES:
            raise InputError(f"no such file of vectors or neighbours: {path}")
        from fgws_detect.models.transformers.encoder import SentenceEncoder

        return EncoderNeighbors(SentenceEncoder(str(source), device=device), language)
    suffixes = [suffix.lower() for suffix in path.suffixes]
    opener: Callable[..., TextIO] = gzip.open if suffixes[-1:] == [".gz"] else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return _read_lists(file) if ".json" in suffixes[-2:] else _read_vectors(file)
    except (ValueError, EOFError, gzip.BadGzipFile) as error:
        raise InputError(f"cannot read vectors or neighbours from {path} ({summarize(error)})") from error


def _read_lists(file: TextIO) -> ListedNeighbors:
    from pydantic import TypeAdapter, ValidationError

    try:
        return ListedNeighbors(TypeAdapter(dict[str, list[str]]).validate_python(json.load(file)))
    except ValidationError:
        raise ValueError("expected an object that maps each word to a list of words") from None


def _read_vectors(file: TextIO) -> VectorNeighbors:
    rows: dict[str, Vectors] = {}
    width = 0
    for number, line in enumerate(islice(file, MAX_VECTORS), start=1):
        cells = line.rstrip().replace("\t", " ").split(" ")
        if cells == [""] or (number == 1 and len(cells) == 2 and all(map(str.isdigit, cells))):
            continue  # word2vec's and fastText's first line gives the table's size
        width = width or len(cells) - 1
        if not 0 < width < len(cells):
            raise ValueError(f"line {number} is not a word followed by its vector")
        word = " ".join(cells[:-width]).lower()
        rows.setdefault(word, np.array(cells[-width:], dtype=np.float32))
    if not rows:
        raise ValueError("the file is empty")
    return VectorNeighbors(list(rows), np.stack(list(rows.values())))
