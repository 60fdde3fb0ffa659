"""Write fgws_detect/text/data/sequences.json.gz: the parts of Unicode's data that `regex` has no property for.

Needs Debian's `unicode-data` and `unicode-cldr-core`. An argument names another folder than /usr/share/unicode.
"""

import gzip
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from defusedxml import ElementTree

OUT = Path(__file__).parent.parent / "fgws_detect/text/data/sequences.json.gz"


def valid_codes(path: Path) -> Iterator[str]:
    """The codes that UTS #51, annex C, allows in a flag. CLDR writes "ad02~4" for ad02, ad03 and ad04."""
    for group in ElementTree.parse(path).iter("id"):
        if group.get("idStatus") in ("regular", "deprecated", "macroregion"):
            for code in group.text.split():
                first, _, last = code.partition("~")
                yield from (
                    first[:-1] + chr(end) for end in range(ord(first[-1]), ord(last or first[-1]) + 1)
                )


def standardized_variants(path: Path) -> Iterator[str]:
    for line in path.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            yield "".join(chr(int(code, 16)) for code in line.partition(";")[0].split())


def main(folder: str = "/usr/share/unicode") -> None:
    validity = Path(folder, "cldr/common/validity")
    regions = filter(str.isdigit, valid_codes(validity / "region.xml"))
    table = {
        "flags": sorted({*valid_codes(validity / "subdivision.xml"), *regions}),
        "variants": sorted(set(standardized_variants(Path(folder, "StandardizedVariants.txt")))),
    }
    OUT.write_bytes(gzip.compress(json.dumps(table, ensure_ascii=False).encode(), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
