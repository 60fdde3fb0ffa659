"""Opening a workbook without letting its XML fill the memory."""

import re
import zipfile
from typing import IO, Any

from openpyxl.reader.excel import ExcelReader

from fgws_detect.errors import InputError

from . import limits
from .formats import check_member

_RECORD = re.compile(rb"<(?:\w+:)?(row|si)[\s/>]")
_STRING_BYTES = 150
"""What a shared string takes besides its characters."""


def open_workbook(stream: IO[bytes], *, source: str) -> Any:
    reader: Any = ExcelReader(stream, read_only=True, data_only=True, keep_links=False)
    reader.archive = _CheckedParts(stream, source)
    try:
        reader.read()
    except ValueError as error:  # openpyxl puts its own in the place of any
        if isinstance(error.__cause__, InputError):
            raise error.__cause__ from None
        raise
    return reader.wb


class _CheckedParts(zipfile.ZipFile):
    """Measures each part before openpyxl reads it.

    openpyxl holds a sheet's rows one at a time, but all the shared strings at once, and any other part whole.
    """

    def __init__(self, stream: IO[bytes], source: str) -> None:
        super().__init__(stream)
        self._source, self._checked = source, set[str]()

    def open(self, name: Any, *args: Any, **options: Any) -> IO[bytes]:
        if name not in self._checked:
            check_member(member := self.getinfo(name), source=self._source)
            with super().open(member) as part:
                self._check(part, member)
            self._checked.add(name)
        return super().open(name, *args, **options)

    def _check(self, part: IO[bytes], member: zipfile.ZipInfo) -> None:
        size = tags = strings = 0
        while block := part.read(1 << 16):
            records = _RECORD.findall(block)
            size, tags = (0, 0) if records else (size + len(block), tags + block.count(b"<"))
            if size > limits.MAX_ROW_CHARACTERS or tags > limits.MAX_XML_TAGS:
                raise InputError(
                    f"{self._source} has a row, a text or a part ({member.filename}) of over "
                    f"{limits.MAX_ROW_CHARACTERS:,} bytes or {limits.MAX_XML_TAGS:,} XML tags; save the sheet as CSV"
                )
            if strings := strings + records.count(b"si"):
                limits.check_unpacking(
                    member.file_size + strings * _STRING_BYTES,
                    member.compress_size,
                    what=f"the texts of {self._source}",
                    remedy="save the sheet as CSV",
                )
