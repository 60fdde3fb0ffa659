"""Write fgws_detect/languages/english/data/english_words.txt.gz, and its licence, from the SCOWL spelling lists.

Needs Debian's packages wamerican-large and wbritish-large.
"""

import gzip
import shutil
from pathlib import Path

DATA = Path(__file__).parent.parent / "fgws_detect/languages/english/data"
LISTS = [Path("/usr/share/dict") / name for name in ("american-english-large", "british-english-large")]


def main() -> None:
    entries = {entry for path in LISTS for entry in path.read_text(encoding="utf-8").split()}
    entries = {entry for entry in entries if not entry.endswith("'s")}
    ordinary = {entry for entry in entries if entry.islower()}
    names = {entry.lower() for entry in entries} - ordinary
    text = "\n".join(sorted(ordinary)) + "\n\n" + "\n".join(sorted(names)) + "\n"
    (DATA / "english_words.txt.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    shutil.copyfile("/usr/share/doc/wamerican-large/copyright", DATA / "SCOWL_LICENSE")


if __name__ == "__main__":
    main()
