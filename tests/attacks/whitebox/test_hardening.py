import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import transformers

from fgws_attacks import attack
from fgws_attacks.calibration.known import read_known_attacks
from fgws_attacks.hardening.api import harden
from fgws_attacks.hardening.options import Training
from fgws_attacks.hardening.trainer import ClassifierTrainer
from fgws_attacks.whitebox.robustness import Probe, robustness
from fgws_detect import as_model
from fgws_detect.errors import InputError

QUICK = Training(epochs=2, learning_rate=5e-3, device="cpu")


@pytest.fixture
def sample(review_sample):
    return review_sample.texts[:160], review_sample.labels[:160]


def test_pgd_training_resists_pgd(tiny_classifier, sample, tmp_path):
    harden(tiny_classifier, *sample, tmp_path / "hard", replace(QUICK, epochs=8, eps=0.02))
    before, after = (
        robustness(as_model(m), *sample, Probe(eps=0.02, sweep=[]))
        for m in (tiny_classifier, tmp_path / "hard")
    )
    assert after["attacked_accuracy"] > before["attacked_accuracy"] + 0.15
    assert after["clean_accuracy"] > 0.95


def test_training_on_text_corrects_that_text(tiny_classifier, sample, tmp_path):
    examples = read_known_attacks(attack(tiny_classifier, sample[0][:60]))
    harden(
        tiny_classifier,
        *sample,
        tmp_path / "hard",
        replace(QUICK, method="text", epochs=5),
        examples=examples,
    )
    model = as_model(tmp_path / "hard")
    predicted = model.log_probs([example.text for example in examples]).argmax(axis=1)
    assert (
        np.mean([model.classes[index] == e.label for index, e in zip(predicted, examples, strict=True)]) > 0.7
    )


def test_a_distilled_model_is_served_at_temperature_one(tiny_classifier, sample, tmp_path):
    harden(
        tiny_classifier,
        *sample,
        tmp_path / "student",
        replace(QUICK, method="distill", epochs=1, learning_rate=1e-9),
    )
    teacher, student = (
        as_model(m).ask(sample[0], exact=True).closest_margins()
        for m in (tiny_classifier, tmp_path / "student")
    )
    assert student == pytest.approx(20 * teacher, abs=0.01)


def test_a_stopped_run_resumes_to_the_same_weights(tiny_encoder, sample, tmp_path, monkeypatch):
    options, step, steps = replace(QUICK, save_steps=3), ClassifierTrainer.training_step, []

    def stopping(self, *args):
        steps.append(self.state.global_step)
        if len(steps) == 8:
            raise KeyboardInterrupt
        return step(self, *args)

    harden(tiny_encoder, *sample, tmp_path / "whole", options)
    monkeypatch.setattr(ClassifierTrainer, "training_step", stopping)
    with pytest.raises(KeyboardInterrupt):
        harden(tiny_encoder, *sample, tmp_path / "resumed", options)
    assert not (tmp_path / "resumed").exists()
    with pytest.raises(InputError, match="other data or options"):
        harden(tiny_encoder, *sample, tmp_path / "resumed", replace(options, eps=0.5))
    harden(tiny_encoder, *sample, tmp_path / "resumed", options)
    assert steps[8:] == [6, 7, 8, 9]
    whole, resumed = (
        as_model(tmp_path / name).log_probs(sample[0], exact=True) for name in ("whole", "resumed")
    )
    assert resumed == pytest.approx(whole, abs=0.02)
    assert {path.name for path in tmp_path.iterdir()} == {"whole", "resumed"}


def test_the_first_layers_of_a_modernbert_are_kept(tiny_encoder, sample, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2}
    ids = {"pad_token_id": 0, "bos_token_id": 2, "cls_token_id": 2, "eos_token_id": 3, "sep_token_id": 3}
    config = transformers.ModernBertConfig(vocab_size=len(tokenizer), **sizes, **ids)
    for part in (transformers.ModernBertModel(config), tokenizer):
        part.save_pretrained(tmp_path / "whole")
    arguments = str(tmp_path / "whole"), sample[0][:8], [0, 1] * 4, tmp_path / "cut"
    with pytest.raises(InputError, match="a model that has 4"):
        harden(*arguments, replace(QUICK, layers=5))
    harden(*arguments, replace(QUICK, layers=2), restart=True)
    assert len(as_model(tmp_path / "cut").network.model.layers) == 2


def test_the_command_saves_an_ordinary_folder(fgws, tiny_encoder, review_sample, tmp_path):
    labels = ["Yes", "no", "yes", "NO", "maybe"] * 8
    rows = [
        {"a": "Seen.", "b": text, "label": y} for text, y in zip(review_sample.texts, labels, strict=False)
    ]
    (tmp_path / "train.jsonl").write_text("\n".join(map(json.dumps, rows)))
    arguments = [
        "harden",
        tmp_path / "train.jsonl",
        "--text-column",
        "a",
        "--pair-column",
        "b",
        "--model",
        tiny_encoder,
    ]
    arguments += ["--out", tmp_path / "out", "--method", "text", "--attacked-rows", 5, "--epochs", 2]
    assert fgws(*arguments).exit_code == 0
    pipeline = transformers.pipeline("text-classification", str(tmp_path / "out"), device="cpu")
    assert pipeline.model.config.id2label == {0: "maybe", 1: "no", 2: "Yes"}
    assert "never overwritten" in fgws(*arguments).stderr
    assert Path(tmp_path, "out/model.safetensors").exists()
