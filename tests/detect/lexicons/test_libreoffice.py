import pickle

import pytest

from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.lexicons.thesaurus import as_thesaurus, portable

ENTRIES = """schön|2
-|hübsch|Reizend (geh.)|schön|hässlich (Antonym)|(sich) sehen lassen|wie aus dem Bilderbuch
(Antonym)|unschön
Hund|1
-|Köter (ugs.)|Tier (Oberbegriff)
"""


@pytest.mark.parametrize(
    ("name", "encoding", "newline"),
    [("UTF-8", "utf-8", "\n"), ("UTF-8", "utf-8-sig", "\r\n"), ("ISO8859-1", "latin-1", "\n")],
)
def test_a_thesaurus_is_read_in_the_encoding_that_it_names(tmp_path, name, encoding, newline):
    path = tmp_path / "th_de.dat"
    path.write_text(f"{name}\n{ENTRIES}", encoding=encoding, newline=newline)
    thesaurus = pickle.loads(pickle.dumps(portable(path)))
    assert get_language("de").synonyms("Schön", thesaurus) == ["hübsch", "reizend"]
    assert as_thesaurus(str(path)).synonyms("hund", "NOUN") == ["köter"]


@pytest.mark.parametrize("content", [None, b"", b"UTF-8\n2\nhund|6\nkatze|x\n", b"\x00\xff\xfe"])
def test_another_file_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "th.idx").write_bytes(content)
    with pytest.raises(InputError, match="as a LibreOffice thesaurus"):
        as_thesaurus(tmp_path / "th.idx")
