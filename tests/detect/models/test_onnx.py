import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest

from fgws_detect import as_model
from fgws_detect.errors import InputError

TEXTS = ["A joy.", "", ("It rains.", "It is wet."), "far too long, " * 100, "superb \ud83d"]


def test_it_reads_and_scores_as_the_network_that_was_exported(onnx_export):
    folder, network, tokenizer = onnx_export
    for options in ({}, {"max_length": 9}):
        exported = as_model(folder, **options)
        original = as_model((network, tokenizer), precision="float32", **options)
        assert exported.classes == ("ham", "spam")
        assert exported.log_probs(TEXTS) == pytest.approx(original.log_probs(TEXTS), abs=1e-4)
        assert list(map(exported.visible, TEXTS)) == list(map(original.visible, TEXTS))
        assert exported.windows(TEXTS[3]) == original.windows(TEXTS[3])


def test_it_needs_neither_torch_nor_transformers(onnx_export):
    program = (
        "import sys; from fgws_detect import as_model; "
        "print(as_model(sys.argv[1]).log_probs(['A joy.']).tolist()); "
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, onnx_export[0]])
    assert np.array(json.loads(printed)) == pytest.approx(as_model(onnx_export[0]).log_probs(["A joy."]))


def test_the_layout_of_the_hub(onnx_export, tmp_path):
    folder = shutil.copytree(onnx_export[0], tmp_path / "guard")
    (folder / "onnx").mkdir()
    graph = (folder / "model.onnx").rename(folder / "onnx" / "int8.onnx")
    assert as_model(folder).classes == as_model(graph).classes == ("ham", "spam")
    shutil.copyfile(graph, graph.with_name("half.onnx"))
    with pytest.raises(InputError, match="several ONNX models; name one"):
        as_model(folder)
    graph.write_bytes(graph.read_bytes()[:100])
    with pytest.raises(InputError, match="cannot load the ONNX model"):
        as_model(graph)
    (folder / "tokenizer.json").unlink()
    with pytest.raises(InputError, match=r"no tokenizer\.json"):
        as_model(graph)
    with pytest.raises(InputError, match="no model at"):
        as_model(folder / "absent.onnx")


def test_a_pickle_needs_neither_the_files_nor_the_device(onnx_export, tmp_path):
    model = as_model(shutil.copytree(onnx_export[0], tmp_path / "guard"), device="cuda:99,auto")
    expected, stored = model.log_probs(TEXTS), pickle.dumps(model)
    shutil.rmtree(tmp_path / "guard")
    assert (pickle.loads(stored).log_probs(TEXTS) == expected).all()
