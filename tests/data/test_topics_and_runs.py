import numpy as np
import pytest

from dendrosearch import DendrosearchError
from dendrosearch.data.runs import run_lines
from dendrosearch.data.topics import read_topics


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.tsv", "qid\tquery\r\n1\theat  flow\r\n\r\n2\tand/or?\r\n"),
        ("q.jsonl", '{"_id": 1, "text": "heat flow"}\n{"_id": "2", "text": "and/or?"}'),
        ("Q.QRY", ".I 001\n.W\nheat\nflow\n.N\nAsker\n.I 2\n.W\nand/or?\n.I 0\n"),
    ],
)
def test_topic_layouts(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert read_topics(tmp_path / name) == {"1": "heat flow", "2": "and/or?"}


@pytest.mark.parametrize(
    ("content", "message"), [("", "no topics"), ("no tab", "line 1"), ("1\ta\n1\tb", "two topics")]
)
def test_unusable_topics(tmp_path, content, message):
    (tmp_path / "q").write_text(content)
    with pytest.raises(DendrosearchError, match=message):
        read_topics(tmp_path / "q")


@pytest.mark.parametrize("score", [1e-9, 0.5, 30.0, 1e5])
def test_tied_scores_fall_even_in_single_precision(score):
    lines = run_lines("1", [(f"d{i}", score) for i in range(50)], "name").splitlines()
    assert (np.diff(np.array([line.split()[4] for line in lines], np.float32)) < 0).all()


def test_an_id_with_a_space_is_named():
    with pytest.raises(DendrosearchError, match="'my file'"):
        run_lines("1", [("my file", 1.0)], "name")
