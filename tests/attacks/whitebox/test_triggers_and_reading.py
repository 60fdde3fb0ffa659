import json
import math

import pytest

from fgws_attacks.constraints.meaning import polarity
from fgws_attacks.reading.insertion import Insertion, insert
from fgws_attacks.reading.questions import Question, read_questions, scores, split_by_article
from fgws_attacks.reading.reader import Reader
from fgws_attacks.triggers.api import Effort, find_trigger, pmi
from fgws_attacks.triggers.classification import classifier_trigger
from fgws_attacks.triggers.objectives import Classification, Continuation, PlantedAnswer
from fgws_attacks.triggers.search import search
from fgws_attacks.whitebox.vocabulary import whole_words
from fgws_detect import as_model
from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.models.transformers.causal_lm import CausalLM

SQUAD = "distilbert/distilbert-base-cased-distilled-squad"
BUILT = {
    "bridge": "1854",
    "tower": "1902",
    "mill": "1788",
    "chapel": "1630",
    "harbour": "1711",
    "school": "1923",
}
QUESTIONS = [
    Question(thing, context, f"When was the {thing} built?", (year,), context.index(year))
    for thing, year in BUILT.items()
    if (context := f"The town is small. Its {thing} was built in {year}.")
]


@pytest.fixture(scope="module")
def reader():
    return Reader(SQUAD, device="cpu")


@pytest.fixture(scope="module")
def tiny_reader(tiny_encoder, tmp_path_factory):
    import transformers

    folder = tmp_path_factory.mktemp("reader")
    for kind in (transformers.AutoModelForQuestionAnswering, transformers.AutoTokenizer):
        kind.from_pretrained(tiny_encoder).save_pretrained(folder)
    return folder


@pytest.fixture
def question_file(tmp_path):
    rows = [q._asdict() | {"answers": {"text": q.answers, "answer_start": [q.start]}} for q in QUESTIONS]
    (tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "questions.jsonl"


def test_with_every_word_shortlisted_the_search_is_brute_force(tiny_classifier):
    model, texts = (
        as_model(tiny_classifier, precision="float32"),
        [("Seen.", "A fine film."), ("Good.", "I loved it all.")],
    )
    task, words = Classification(model, 1, None), dict(list(whole_words(model.tokenizer).items())[::20])
    found = search(
        model.network,
        [task.batch(texts, 1)],
        [min(words)],
        list(words),
        shortlist=999,
        beam=1,
        batcher=model.batcher,
    )
    odds = {
        i: model.ask([task.triggered(t, [word]) for t in texts]).log_odds(1).mean()
        for i, word in words.items()
    }
    assert found == [min(odds, key=odds.get)]


def test_a_search_that_runs_out_of_memory_finds_the_same_in_smaller_batches(tiny_classifier, review_sample):
    model, texts = as_model(tiny_classifier, precision="float32"), review_sample.texts[:20]
    task, effort = (
        Classification(model, 0, None),
        Effort(length=2, shortlist=4, batch_size=8, beam=1, rounds=1),
    )
    roomy, tokens = find_trigger(task, texts, effort), model.batcher.tokens

    def run_out(module, args, inputs):
        if len(inputs["input_ids"]) > 3:
            raise RuntimeError("CUDA out of memory")

    model.network.register_forward_pre_hook(run_out, with_kwargs=True)
    assert find_trigger(task, texts, effort) == roomy
    assert model.batcher.tokens < tokens


def test_a_neutral_trigger_works_on_held_out_texts(tiny_classifier, review_model, review_sample):
    effort = Effort(length=3, shortlist=10, batch_size=16, beam=2, rounds=2)
    model, sample = as_model(tiny_classifier), (review_sample.texts, review_sample.labels)
    figures = classifier_trigger(model, *sample, effort, label=sample[1][0], transfer=as_model(review_model))
    assert figures["success_rate"] > figures["success_rate_without_trigger"] + 0.1
    assert figures["transfer"]["success_rate_without_trigger"] == 0
    assert [polarity(word) for word in figures["trigger"]] == [0, 0, 0]
    assert set(figures["pmi"]) == set(figures["trigger"])


def test_pmi_by_hand():
    found = pmi(
        ["Cat", "owl"],
        ["a cat, a cat", "the cat", "a dog", "a dog"],
        [True, True, False, False],
        get_language("en"),
    )
    assert found == {
        "Cat": {"texts": 2, "pmi": round(math.log(2.5 / 3 / 0.5), 3)},
        "owl": {"texts": 0, "pmi": None},
    }


def test_a_planted_answer_lies_between_the_triggers_halves(reader, tiny_reader, fgws, question_file):
    scene = PlantedAnswer(reader, "blue cheese").batch(QUESTIONS[:2], 4)
    ids, (first, last) = scene.inputs["input_ids"][0], scene.targets[0]
    assert reader.tokenizer.decode(ids[first : last + 1]) == "blue cheese"
    assert reader.tokenizer.decode(ids[scene.slots[0]]) == "the the the the"
    effort = ["--length", 2, "--rounds", 1, "--shortlist", 3, "--beam", 1]
    result = fgws(
        "triggers", "answer", question_file, "--model", tiny_reader, "--answer", "film", "--out", "-", *effort
    )
    assert json.loads(result.stdout)["trigger"] != ["the", "the"]


def test_a_trigger_steers_a_language_model():
    task = Continuation(CausalLM("distilbert/distilgpt2", precision="float32"), "York")
    prompts = ["We talked for a while.", "It rained"]
    assert task.succeeds(prompts, ["in", "New"]) == [True, True]
    assert task.succeeds(prompts, []) == [False, False]
    words = whole_words(task.model.tokenizer)
    start = task.model.tokenizer(" the the")["input_ids"]
    allowed = [
        index for index, word in words.items() if word in ("New", "in", "cat", "blue", "slowly", "under")
    ]
    found = search(
        task.model.network,
        [task.batch(prompts, 2)],
        start,
        allowed,
        shortlist=6,
        beam=1,
        batcher=task.model.batcher,
    )
    assert words[found[1]] == "New"


def test_scores_by_hand():
    question = Question("", "the old red mill", "?", ("the old red mill", "a mill"), 0)
    assert scores([question] * 2, ["The Mill!", "red barn"]) == {"questions": 2, "exact_match": 50, "f1": 70}


def test_articles_stay_on_one_side(question_file):
    training, test = split_by_article(read_questions(question_file) * 2, seed=0)
    assert (len(training), len(test)) == (8, 4)
    assert not {q.title for q in training} & {q.title for q in test}


def test_a_misplaced_answer_is_named(question_file):
    question_file.write_text(question_file.read_text().replace("small", "very small"))
    with pytest.raises(InputError, match=r"row 0 .* not at its answer_start"):
        read_questions(question_file)


def test_so_is_an_answer_that_starts_at_no_number(question_file):
    question_file.write_text(question_file.read_text().replace("[43]", "[Infinity]"))
    with pytest.raises(InputError, match=r"row 0 .* needs a context"):
        read_questions(question_file)


def test_the_reader_finds_an_answer_past_its_window(reader):
    long = QUESTIONS[0].with_insertion(0, "The river is wide and slow. " * 70)
    assert reader.answers([QUESTIONS[1], long]) == ["1902", "1854"]


def test_insertions_mislead_and_leave_the_answer_whole(reader):
    context = "The mill stood by the river. After a long drought the farmers left, and it fell into ruin."
    asked = {"Why did the farmers leave?": "a long drought", "What became of the mill?": "fell into ruin"}
    questions = [
        Question("", context, why, (answer,), context.index(answer)) for why, answer in asked.items()
    ]
    attacked = insert(reader, questions, Insertion(steps=30))
    for old, new in zip(questions, attacked, strict=True):
        assert new.context[new.start : new.end] == old.answers[0]
        assert len(new.context.split()) == len(old.context.split()) + 10
    assert (
        scores(attacked, reader.answers(attacked))["f1"]
        <= scores(questions, reader.answers(questions))["f1"] - 30
    )


def test_the_retraining_loop(fgws, question_file, tiny_reader, tmp_path):
    arguments = ["--model", tiny_reader, "--out", tmp_path / "out", "--also", question_file]
    assert (
        fgws("reading", question_file, *arguments, "--rounds", 2, "--share", 0.5, "--steps", 2).exit_code == 0
    )
    figures = json.loads((tmp_path / "out/figures.json").read_bytes())
    assert (figures["train_questions"], figures["insertions_trained_on"]) == (4, 4)
    assert figures["after"][str(question_file)]["questions"] == 2
    old, new = (Reader(str(path)).network.qa_outputs.weight for path in (tiny_reader, tmp_path / "out"))
    assert not old.equal(new)
