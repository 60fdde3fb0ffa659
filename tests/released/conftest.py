import shutil
import sys
from pathlib import Path

import joblib
import pytest

from fgws_detect import as_model

# The pickles name `released_models`, `released_inputs` and `released_signals` as top-level modules.
sys.path.append(str(Path(__file__).parent))


@pytest.fixture
def job_folder(release, tmp_path, monkeypatch):
    """The working folder, with a model, a file of one row, and a detector that `release` saved."""
    from released_models import FIXTURES, review_model

    joblib.dump(as_model(review_model), tmp_path / "model.joblib")
    (tmp_path / "rows.csv").write_text("text\nA dull film.\n")
    shutil.copytree(FIXTURES / release / "saved/fgws", tmp_path / "guard")
    monkeypatch.chdir(tmp_path)
    return tmp_path
