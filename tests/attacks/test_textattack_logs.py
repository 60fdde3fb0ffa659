import pytest

from fgws_attacks.calibration.known import read_known_attacks


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("[[[[Premise]]]]: A [[man]]<SPLIT>[[[[Hypothesis]]]]: He runs", ("A man", "He runs")),
        ("[[[[Premise]]]]: A [[man]]>>>>[[[[Hypothesis]]]]: He runs", ("A man", "He runs")),
        ("[[[[Query]]]]: Who?<SPLIT>Say.<SPLIT>[[[[Reply]]]]: [[Me]]", ("Who?\nSay.", "Me")),
        ("Sentence1: A man<SPLIT>Sentence2: He runs", ("A man", "He runs")),
        ("Subject: A [[prize]]<SPLIT>From: us", "Subject: A prize\nFrom: us"),
    ],
)
def test_pairs_are_told_from_texts_of_several_lines(cell, expected, tmp_path):
    (tmp_path / "log.csv").write_text(f"original_text,perturbed_text,result_type\n{cell},{cell},Successful\n")
    assert read_known_attacks(tmp_path / "log.csv") == [(expected, expected, None)]
