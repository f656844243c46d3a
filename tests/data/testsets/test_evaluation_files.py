import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dendrosearch import DendrosearchError
from dendrosearch.data.clusterings import read_clustering
from dendrosearch.data.testsets.judgments import read_judgments
from dendrosearch.data.testsets.runs import read_run, run_lines
from dendrosearch.data.testsets.topics import read_topics


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.tsv", "qid\tquery\r\n1\theat  flow\r\n\r\n2\tand/or?\r\n"),
        ("q.jsonl", '{"_id": 1, "text": "heat flow"}\n{"_id": "2", "text": "and/or?"}'),
        ("q.json", '{"1": "heat flow", "2": "and/or?"}'),
        ("Q.QRY", ".I 001\n.W\nheat\nflow\n.N\nAsker\n.I 2\n.W\nand/or?\n.I 0\n"),
    ],
)
def test_topic_layouts(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert read_topics(tmp_path / name) == {"1": "heat flow", "2": "and/or?"}


@pytest.mark.parametrize(
    ("content", "message"), [("", "no topics"), ("no tab", "a tab"), ("1\ta\n1\tb", "two topics")]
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


@pytest.mark.parametrize(
    "content",
    [
        "<top>\n<num> Number: 051\n<title> Topic: R&D < 5%\n<desc> Description:\nWhy?\n</top>",
        "<TOP><NUM>51</NUM><TITLE>R&amp;D &lt; 5%</TITLE><DESC>Why?</DESC></TOP>",
        '<?xml?><t><topic number="51"><query>R&amp;D &lt; 5%</query><question>Why?</question>',
    ],
)
def test_trec_topics(tmp_path, content):
    (tmp_path / "q").write_text(content)
    assert read_topics(tmp_path / "q") == {"51": "R&D < 5%"}
    assert read_topics(tmp_path / "q", ["desc", "title"]) == {"51": "Why? R&D < 5%"}
    with pytest.raises(DendrosearchError, match="no narr"):
        read_topics(tmp_path / "q", ["narr"])


def test_published_trec_topics(real_data):
    topics = {path.name: read_topics(path) for path in (real_data.DATA / "trec").glob("topics*")}
    assert sorted(map(len, topics.values())) == [50, 50, 50, 250]
    assert topics["topics.adhoc.51-100.txt"]["51"] == "Airbus Subsidies"
    assert topics["topics.robust04.txt"]["672"] == "NRA membership profile"
    assert topics["topics.web.1-50.txt"]["1"] == "obama family tree"


@pytest.mark.parametrize(
    "content",
    [
        "1 0 13 1\n1 0 14 1\n2 0 13 1\n",
        "# a comment\n1 Q0 13 1\n1 Q0 14 1\n1 Q0 14 0\n2 Q0 13 1\n",
        "01 13  0 0\n01 14  0 0\n02 13  0 0\n",
        "   1   13\t0\t0.000000\r\n   1   14\t0\t0.000000\r\n   2   13\t0\t0.000000\r\n",
        "1 13 1 \n1 14 1 \n2 13 1",
        "1 0 13\n1 0 14\n2 0 13",
        '"1"\t"13"\t"1"\n"1.0"\t"14"\t"1"\n"2"\t"13"\t"1"\n',
        "1, 13, 1\n1, 14, 1\n2, 13, 1",
        "1,13\n1,14\n2,13\n,\n",
        "query-id\tcorpus-id\tscore\n1\t13\t1\n1\t14\t1\n2\t13\t1\n",
        'My judgments;;\nRelevance;DocNo;Topic\n1.0;"13";1\n1;14;1\n1;13;2\n',
    ],
)
def test_judgment_layouts(tmp_path, content):
    (tmp_path / "qrels").write_text(content)
    assert read_judgments(tmp_path / "qrels") == {"1": {"13": 1, "14": 1}, "2": {"13": 1}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no judgments"),
        ("1 13 0 1\n1 14 0 2\n", "not clear which"),
        ("1 1 13\n1 1 14\n", "not clear which"),
        ("1 Q0 13 1 0.5 mine\n", "a run"),
        ("1 0 13 1\n1 0 14\n1 0 15 1\n", "line 2: expected 4"),
        ("".join(f"1 d{rank} {rank}\n" for rank in range(1, 9)), "ranks of a run"),
        ("1 13 1\nqid docno label\n1 14 1\n", "line 1: there is a row above"),
        ("1 0 13 yes\n", "line 1: the grade must be a number"),
        ("1 0 13 0.5\n", "whole number"),
        ("qid docno verdict\n1 13 0\n", "rename one of 'verdict'"),
    ],
)
def test_unusable_judgments(tmp_path, content, message):
    (tmp_path / "qrels").write_text(content)
    with pytest.raises(DendrosearchError, match=message):
        read_judgments(tmp_path / "qrels")


def test_a_run_is_ordered_as_trec_eval_orders_it(tmp_path):
    (tmp_path / "run").write_text("01 Q0 a 1 2 x\n1 Q0 b 2 2 x\n1 Q0 c 3 2.5 x\n")
    assert read_run(tmp_path / "run") == {"1": [("c", 2.5), ("b", 2), ("a", 2)]}
    (tmp_path / "run").write_text("1 Q0 a 1 2 x\n1 Q0 a 2 1 x\n")
    with pytest.raises(DendrosearchError, match=r"line 2.*twice"):
        read_run(tmp_path / "run")


PIECES = [*'01 \t\n,;"#-\0', "Q0", "qid", "docno", "query", "<top>", "<num>", ".I 1\n.W\n", "nan"]


@pytest.mark.parametrize("read", [read_topics, read_judgments, read_run, read_clustering])
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_file_gives_a_result_or_our_error(tmp_path_factory, read, pieces):
    path = tmp_path_factory.getbasetemp() / "anything"
    path.write_text("".join(pieces))
    try:
        assert read(path)
    except DendrosearchError as error:
        assert str(error).endswith(".")


def test_lone_quotes_in_two_topics_do_not_join_them(tmp_path):
    (tmp_path / "topics.tsv").write_text('1\t"lung tissue\n2\tscreens of 5"\n3\twings\n')
    expected = {"1": '"lung tissue', "2": 'screens of 5"', "3": "wings"}
    assert read_topics(tmp_path / "topics.tsv") == expected
