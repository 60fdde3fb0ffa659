"""The thesauri of LibreOffice, in the MyThes format. Debian's `mythes-*` packages put them in /usr/share/mythes."""

import os
import re
from functools import lru_cache
from itertools import islice
from pathlib import Path

from fgws_detect.errors import InputError, summarize

from .parts_of_speech import PartOfSpeech

# A note that marks an opposite, a broader word or one that is merely related.
_NO_SYNONYM = re.compile(
    r"ant[oóô]n[iy]m|антон|gegenteil|oberbegriff|generic|related|связанный", re.IGNORECASE
)
_NOTE = re.compile(r"\s*\([^()]*\)\s*$")


class LibreOfficeThesaurus:
    """Each language names its parts of speech in its own way, so a word has the same synonyms in all of them."""

    def __init__(self, meanings: dict[str, str]) -> None:
        self._meanings = meanings

    def synonyms(self, lemma: str, pos: PartOfSpeech) -> list[str]:
        """The synonyms in every meaning, of one or two words each."""
        meanings = (line.split("|") for line in self._meanings.get(lemma, "").splitlines())
        entries = (entry for note, *entries in meanings if not _NO_SYNONYM.search(note) for entry in entries)
        words = (
            _NOTE.sub("", entry).strip().lower()
            for entry in entries
            if not ((note := _NOTE.search(entry)) and _NO_SYNONYM.search(note[0]))
        )
        return [w for w in dict.fromkeys(words) if w not in ("", lemma) and "(" not in w and w.count(" ") < 2]


def load_thesaurus(path: str | os.PathLike[str]) -> LibreOfficeThesaurus:
    """Read a `.dat` file, whose first line names its encoding. Its `.idx` file is not needed.

    Parameters
    ----------
    path : str or path-like
        Such as /usr/share/mythes/th_de_DE_v2.dat.

    Returns
    -------
    LibreOfficeThesaurus
        Takes the place of the path wherever `synonyms` is asked for.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "th.dat").write_text("UTF-8\\ndumm|1\\n-|doof|klug (Antonym)\\n")
    ...     load_thesaurus(Path(folder, "th.dat")).synonyms("dumm", "ADJ")
    ['doof']
    """
    try:
        file = Path(path).expanduser().resolve()
        return _load(file, file.stat().st_mtime_ns)
    except (OSError, LookupError, ValueError) as error:
        raise InputError(
            f"cannot read {path} as a LibreOffice thesaurus, which is a file such as th_de_DE_v2.dat "
            f"({summarize(error)})"
        ) from error


@lru_cache(maxsize=2)
def _load(file: Path, modified: int) -> LibreOfficeThesaurus:
    encoding, _, body = file.read_bytes().partition(b"\n")
    lines = iter(body.decode(encoding[:40].decode("utf-8-sig").strip()).split("\n"))
    meanings: dict[str, str] = {}
    for heading in filter(str.strip, lines):
        word, count = heading.lower().rsplit("|", 1)
        meanings[word] = meanings.get(word, "") + "\n".join(islice(lines, int(count))) + "\n"
    if not meanings:
        raise ValueError("it has no entries")
    return LibreOfficeThesaurus(meanings)
