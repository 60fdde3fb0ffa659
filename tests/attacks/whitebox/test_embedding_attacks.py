import json

import pytest
import torch

from fgws_attacks import attack
from fgws_attacks.whitebox.aim import Aim
from fgws_attacks.whitebox.bounded import fgsm, pgd, size
from fgws_attacks.whitebox.minimal import carlini_wagner, deepfool
from fgws_attacks.whitebox.robustness import Probe, robustness
from fgws_attacks.whitebox.surface import Surface, map_surfaces
from fgws_detect import as_model
from fgws_detect.errors import InputError

WEIGHTS = torch.randn(3, 4, 8, generator=torch.Generator().manual_seed(0))
BIAS = torch.tensor([[2.0, 1.0, -1.0]])
MOVABLE = torch.tensor([0.0, 1, 1, 0]).view(1, 4, 1)
LINEAR = Surface(lambda delta, rows: BIAS + torch.einsum("btd,ctd->bc", delta, WEIGHTS), MOVABLE, 8)
FIRST = torch.tensor([0])


def distance_to(rival):
    return float((BIAS[0, 0] - BIAS[0, rival]) / ((WEIGHTS[rival] - WEIGHTS[0]) * MOVABLE[0]).norm())


@pytest.fixture(scope="module")
def model(tiny_classifier):
    return as_model(tiny_classifier, device="cpu", precision="float32")


@pytest.mark.parametrize("method", [deepfool, carlini_wagner])
@pytest.mark.parametrize("target", [None, 1])
def test_the_smallest_perturbation_is_the_closed_form(method, target):
    aim = Aim(FIRST, target and torch.tensor([target]))
    delta = method(LINEAR, aim)
    expected = distance_to(target) if target else min(distance_to(1), distance_to(2))
    assert aim.margin(LINEAR.forward(delta, FIRST)) > 0
    assert float(size(delta, "l2")) == pytest.approx(expected, rel=0.03)


def test_deepfool_ends_at_a_boundary_that_is_a_cliff():
    def forward(delta, rows):
        way = (delta * MOVABLE).sum(dim=(1, 2))
        return torch.stack([torch.zeros_like(way), 5 * torch.tanh(30 * (way - 1)) + 0.01 * (way - 1)], dim=1)

    delta = deepfool(Surface(forward, MOVABLE, 8), Aim(FIRST))
    assert 0 < Aim(FIRST).margin(forward(delta, FIRST)) < 0.01


def test_fgsm_is_the_sign_of_the_gradient():
    two = Surface(lambda delta, rows: LINEAR.forward(delta, rows)[:, :2], MOVABLE, 8)
    assert torch.equal(fgsm(two, Aim(FIRST), eps=0.1), 0.1 * (WEIGHTS[1] - WEIGHTS[0]).sign() * MOVABLE)


@pytest.mark.parametrize(("norm", "eps"), [("linf", 0.003), ("l2", 0.05)])
def test_pgd_keeps_to_the_ball_and_the_text(model, norm, eps):
    texts = ["A fine film.", "A fine film, and more.", ("Dull.", "It is a very dull film.")]

    def work(surface, rows, ids):
        aim = Aim(surface.forward(surface.zeros(), surface.rows()).argmax(dim=1))
        delta, step = (
            pgd(surface, aim, eps=eps, norm=norm, restarts=1),
            fgsm(surface, aim, eps=eps, norm=norm),
        )
        assert (size(delta, norm) <= eps * 1.0001).all()
        assert not delta[torch.isin(ids, torch.tensor(model.tokenizer.all_special_ids))].any()
        ours, theirs = (aim.gain(surface.forward(one, surface.rows())) for one in (delta, step))
        return (ours >= theirs - 1e-5).tolist()

    assert map_surfaces(model, texts, work) == [True] * 3


def test_sweeps(model, review_sample):
    sample = review_sample.texts[:30], review_sample.labels[:30]
    sweeps = {name: robustness(model, *sample, Probe(method=name))["sweep"] for name in ("pgd", "fgsm")}
    strong, weak = ([row["attacked_accuracy"] for row in sweep] for sweep in sweeps.values())
    assert strong == sorted(strong, reverse=True)
    assert strong[0] > 0.8 > 0.2 > strong[-1]
    assert all(one <= other for one, other in zip(strong, weak, strict=True))
    for name in ("deepfool", "cw"):
        smallest = robustness(model, sample[0][:10], sample[1][:10], Probe(method=name, steps=25))[
            "unbounded"
        ]
        assert smallest["success_rate"] >= 0.9
        assert smallest["mean_l2"] < sweeps["pgd"][-1]["mean_l2"]


def test_the_boundary_is_the_models_threshold(tiny_classifier):
    model = as_model(tiny_classifier, precision="float32", threshold=0.3)
    text = ["A wonderful film."]
    before = model.ask(text)
    figures = robustness(model, text, None, Probe(method="deepfool"))["unbounded"]
    at_the_boundary = [0.7, 0.3][before.predicted[0]]
    drop = before.probabilities(before.predicted)[0] - at_the_boundary
    assert (figures["success_rate"], figures["confidence_drop"]) == (1, pytest.approx(drop, abs=0.003))


def test_a_multi_label_model_is_refused(tiny_classifier):
    model = as_model(tiny_classifier, multi_label=True)
    with pytest.raises(InputError, match="one class a text"):
        robustness(model, ["A fine film."], None, Probe())
    with pytest.raises(InputError, match="one class a text"):
        attack(model, ["A fine film."], recipe="pgd")


def test_the_command_is_a_release_gate(fgws, tiny_classifier, review_file, tmp_path):
    arguments = [
        "robustness",
        review_file,
        "--model",
        tiny_classifier,
        "--out",
        tmp_path / "r.json",
        "--limit",
        20,
    ]
    assert fgws(*arguments, "--eps", 0, "--fail-under", 0.8).exit_code == 0
    assert fgws(*arguments, "--eps", 0.2, "--sweep", "0.01", "--fail-under", 0.8).exit_code == 3
    figures = json.loads((tmp_path / "r.json").read_bytes())
    assert (
        figures["clean_accuracy"] > figures["attacked_accuracy"] == figures["sweep"][1]["attacked_accuracy"]
    )


def test_saved_attacks_are_replayed(fgws, review_file, review_model_file, tmp_path):
    model = ["--model", review_model_file]
    fgws("attack", review_file, *model, "--limit", 20, "--out", tmp_path / "attacks.csv")
    figures = json.loads(
        fgws("robustness", tmp_path / "attacks.csv", *model, "--method", "replay", "--out", "-").stdout
    )
    assert (figures["clean_accuracy"], figures["attacked_accuracy"], figures["success_rate"]) == (1, 0, 1)


def test_a_model_without_gradients_is_refused(fgws, review_file, review_model_file, review_model, tmp_path):
    for command in (["robustness"], ["triggers", "classify", "--label", "1"]):
        result = fgws(*command, review_file, "--model", review_model_file, "--out", tmp_path / "out")
        assert (result.exit_code, "gradients" in result.stderr) == (1, True)
    assert not list(tmp_path.iterdir())
    with pytest.raises(InputError, match="gradients"):
        attack(review_model, ["A fine film."], recipe="pgd")


def test_the_text_recipe_needs_few_queries(model, review_sample):
    texts = review_sample.texts[:40]
    ours, pwws = (attack(model, texts, recipe=recipe) for recipe in ("pgd", "pwws"))
    wins = [result for result in ours if result.outcome == "success"]
    assert wins
    assert all(model.classes[model.log_probs([r.text]).argmax()] != r.label for r in wins)
    assert all(r.queries > 3 * r.gradient_calls > 0 for r in wins)
    assert sum(r.queries for r in ours) < sum(r.queries for r in pwws) / 2


@pytest.mark.parametrize("recipe", ["pgd-nearest", "fgsm-nearest"])
def test_decoding_gives_the_original_back_unless_the_radius_is_huge(model, recipe):
    texts = ["A wonderful film.", ("A story.", "A dull and boring film.")]
    assert [result.text for result in attack(model, texts, recipe=recipe, eps=0.001)] == texts
    assert any(result.edits for result in attack(model, texts, recipe=recipe, eps=5))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_agrees(model, tiny_classifier, review_sample):
    gpu, texts = as_model(tiny_classifier, device="cuda", precision="float32"), review_sample.texts[:30]
    on_cpu, on_gpu = (robustness(one, texts, None, Probe(eps=0.02)) for one in (model, gpu))
    assert on_gpu["attacked_accuracy"] == pytest.approx(on_cpu["attacked_accuracy"], abs=0.07)
    assert [r.outcome for r in attack(gpu, texts)] == [r.outcome for r in attack(model, texts)]
