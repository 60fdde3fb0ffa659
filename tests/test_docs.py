import re
from pathlib import Path

import pytest

from fgws_detect import TextNormalizer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.M | re.S)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_the_python_examples_run(page, tmp_path, monkeypatch, capsys, review_model, review_sample):
    monkeypatch.chdir(tmp_path)
    names = {}
    if page.name == "attacks.md":
        names = {"model": review_model, "texts": review_sample.texts[:5], "labels": review_sample.labels[:5]}
    if page.name == "beam.md":
        from fgws_detect import FGWSDetector

        (tmp_path / "exports").mkdir()
        (tmp_path / "exports/1.csv").write_text("text\nA fine film.\n")
        FGWSDetector(review_model).fit(review_sample.texts[:40]).save("guard", bundle_model=True)
    given = len(names)
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert len(names) > given + 1
    promised = re.findall(r"^print\(.*\)  # (.*)", "".join(blocks(page, "python")), re.M)
    assert set(promised) <= set(capsys.readouterr().out.splitlines())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_flag_of_a_command_exists(page, fgws):
    lines = "\n".join(blocks(page, "(?:bash|console)")).replace("\\\n", " ")
    for command, rest in re.findall(r"\bfgws ((?:rules |triggers )?[a-z]+)(.*)", lines):
        shown = fgws(*command.split(), "--help")
        assert shown.exit_code == 0, command
        if "--runner" not in rest:  # the others are Beam's
            assert set(re.findall(r"--[a-z-]+", rest)) <= set(re.findall(r"--[a-z-]+", shown.stdout))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", name.lower()).replace(" ", "-") for name in headings]


@pytest.mark.parametrize(
    ("language", "step", "before", "after"),
    [
        (language, *row)
        for language, page in (("en", "docs/normalising.md"), ("zh", "docs/languages.md"))
        for row in re.findall(r"^\| `([a-z-]+)` \|.*`(.+)` → `(.+)` \|", text_of(page), re.M)
    ],
)
def test_each_step_does_what_its_example_shows(step, language, before, after):
    assert TextNormalizer(language, steps=[step]).transform([before]) == [after]
