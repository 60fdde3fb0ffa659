import pytest

from fgws_detect.errors import InputError
from fgws_detect.files import ReadOptions, read_texts


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["part-00001", "monday.csv.1", "old.xls"])
def test_a_file_that_may_hold_rows_is_never_passed_over(tmp_path, name):
    for file in ("a.csv", "README", "notes.md", "a.csv.sha256", "_SUCCESS"):
        (tmp_path / file).write_text(f"text\n{file}\n")
    (tmp_path / "empty.bin").touch()
    assert read_texts(tmp_path).texts == ["a.csv"]
    (tmp_path / name).write_text("text\nmore\n")
    with pytest.raises(InputError, match=f"cannot tell the format of .*{name}"):
        read_texts(tmp_path)
    assert read_texts(tmp_path, ReadOptions(format="csv")).texts == ["a.csv", "more"]
    assert read_texts(tmp_path / "*.csv").texts == ["a.csv"]
