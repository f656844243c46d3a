"""The figures are those of the standard tools, and the report is fit to pass on."""

import json
import random
import shutil
import subprocess

import ir_measures
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dendrosearch.base.errors import InputError
from dendrosearch.data.testsets.judgments import read_judgments
from dendrosearch.data.testsets.runs import read_run
from dendrosearch.eval.measures.significance import paired_tests
from dendrosearch.retrieval.options import STRATEGIES
from tests.corpus import make_records


@pytest.fixture(scope="module")
def graded(qrels):
    """The last topic has no relevant document, and the one before none of grade 2."""
    rng = random.Random(0)
    grades = {"1": [0, 1, 2], "2": [0, 1, 2], "3": [0, 1], "4": [0]}
    return {topic: {key: rng.choice(grades[topic]) for key in own} for topic, own in qrels.items()}


@pytest.mark.parametrize("level", [1, 2])
def test_a_run_alone_gets_the_standard_figures(collection, graded, level):
    rng = random.Random(1)
    # Some of these scores tie only in single precision.
    run = {
        topic: {key: rng.choice([1, 2, 3]) + 1e-9 * rng.random() for key in graded[topic]}
        for topic in "134"
    }
    asked = "RR@10,Bpref, P(rel=2,judged_only=True)@5", ir_measures.Judged @ 30
    report = collection.evaluate(qrels=graded, runs={"mine": run}, measures=asked, min_grade=level)
    usual = {
        "AP": f"AP(rel={level})", "nDCG@10": "nDCG@10", "Bpref": f"Bpref(rel={level})",
        "P(rel=2,judged_only=True)@5": "P(rel=2,judged_only=True)@5", "Judged@30": "Judged@30",
    }  # fmt: skip
    for name, theirs in usual.items():
        [mean] = ir_measures.calc_aggregate(
            [ir_measures.parse_measure(theirs)], graded, run
        ).values()
        assert report.summary["systems"]["mine"][name]["mean"] == pytest.approx(mean)
    assert "RR@10" in report.to_text() and "bm25" not in report.summary["systems"]


@pytest.mark.parametrize("name", ["Nonsense", "P@0", "P", "AP(rel=0)", "open('x')", "nDCG@x", ""])
def test_a_measure_that_cannot_be_had_is_refused(collection, topics, qrels, name):
    with pytest.raises(InputError, match="ir_measures cannot give"):
        collection.evaluate(topics, qrels, measures=name)


@pytest.mark.parametrize("options", [{"linkage": "centroid"}, {"threshold": 0.6}])
@pytest.mark.parametrize("min_size", [2, 4])
def test_no_search_beats_the_upper_bound(build, options, min_size):
    words = [f"{a}{b}{a}" for a in "bcdfg" for b in "aiou"]
    loners = [{"id": own, "text": own + " winter" * (at % 2)} for at, own in enumerate(words)]
    collection = build([*make_records(), *loners])
    collection.cluster(**options)
    topics = {str(at): own for at, own in enumerate(words)}
    qrels = {topic: [own] for topic, own in topics.items()}
    report = collection.evaluate(topics, qrels, min_size=min_size)
    values = {(row["name"], row["qid"]): row["value"] for row in report if row["measure"] == "E1"}
    found = [(values[f"{own}:default", t], t) for own in STRATEGIES for t in topics]
    assert all(values["best-node:default", topic] <= e + 1e-9 for e, topic in found)
    assert min_size > 2 or min(found)[0] == 0  # so some did return a lone document


def test_bm25s_parameters_reach_the_baseline(collection, topics, qrels, build):
    texts = build(texts=["otter otter", "otter" + " filler" * 9, "other words"])
    idf = np.log(1 + 1.5 / 2.5)
    for k1, b in ((0, 0.5), (0.9, 0.4), (2, 1)):
        scores = [idf * tf / (tf + k1 * (1 - b + b * n / (13 / 3))) for tf, n in ((2, 2), (1, 10))]
        ranked = dict(texts.rank("otter", ranker="bm25", k1=k1, b=b))
        assert [ranked["0"], ranked["1"]] == pytest.approx(scores, rel=0.05)
    usual, changed = (collection.evaluate(topics, qrels, **own) for own in ({}, {"k1": 0}))
    assert usual.summary["systems"]["bm25"] != changed.summary["systems"]["bm25"]
    assert usual.summary["systems"]["default"] == changed.summary["systems"]["default"]
    with pytest.raises(InputError, match="Only the bm25 ranker"):
        collection.search("otters", k1=1)


@given(st.integers(0, 99), st.sampled_from([2, 9, 40]))
def test_the_randomisation_test_is_scipys(seed, size):
    first, second = np.random.default_rng(seed).integers(0, 5, (2, size)) / 4
    theirs = stats.permutation_test(
        [first - second], np.mean, permutation_type="samples", random_state=0
    )
    [ours] = paired_tests([(first, second)])
    assert ours.randomisation_p == pytest.approx(theirs.pvalue, abs=0.04 if size > 13 else 1e-9)


def test_an_experiment_tests_its_trees(collection, topics, qrels, tmp_path):
    report = collection.experiment(
        tmp_path, topics=topics, qrels=qrels, methods=["sim-ahc", "shcoclust"],
        linkages=["single", "average"],
    )  # fmt: skip
    tests = {(t["first"], t["second"]): t for t in report.summary["tests"] if t["measure"] == "E2"}
    pair = "shcoclust/linear/k30/single", "sim-ahc/linear/k30/single"
    assert len(tests) == 4 and (pair[1], "sim-ahc/linear/k30/average") in tests
    rows = [row for row in report.summary["per_topic"] if row["measure"] == "E2"]
    first, second = (np.array([r["value"] for r in rows if r["name"] == name]) for name in pair)
    assert tests[pair]["difference"] == pytest.approx((first - second).mean())
    assert "Significance" in report.to_text()


@pytest.mark.parametrize(
    "text",
    ["1\tb\t1\n1\ta\t2\n", "1 a 2\n2 a 1\n1 b 1\n2 b 2\n", "1 a 0.5\n1 b 2.5\n", "1 b 2\n1 a 1\n",
     "1 b 1.0\n1 a 2.0\n",
     "qid,pid,rank\n1,b,1\n1,a,2\n", "qid,docno,rank,score\n1,a,1,1\n1,b,2,2\n"],
)  # fmt: skip
def test_a_run_of_three_columns(tmp_path, text):
    (tmp_path / "run").write_text(text)
    assert "".join(key for key, _ in read_run(tmp_path / "run")["1"]) == "ba"


@pytest.mark.parametrize(
    "text", ["1  268 288 304\n\n2  326\n", "1\t268,288,304\n2\t326\n", "1,268,288,304\n2,326,,\n"]
)
def test_judgments_with_a_row_for_each_topic(tmp_path, text):
    (tmp_path / "qrels").write_text(text)
    expected = {"1": {"268": 1, "288": 1, "304": 1}, "2": {"326": 1}}
    assert read_judgments(tmp_path / "qrels") == expected


@pytest.mark.parametrize("width", [2, 3, 4])
@pytest.mark.parametrize("header", ["", "qid,relevant\n"])
def test_rows_of_equally_many_ids_are_not_taken_for_grades(tmp_path, width, header, caplog):
    expected = {str(t): {str(10 * t + n): 1 for n in range(width)} for t in range(1, 9)}
    lines = (f"{topic}{',' if header else ' '}{' '.join(own)}\n" for topic, own in expected.items())
    (tmp_path / "qrels").write_text(header + "".join(lines))
    assert read_judgments(tmp_path / "qrels") == expected
    assert ("and not grades" in caplog.text) == (width < 4)


@pytest.mark.parametrize("read", [read_judgments, read_run])
def test_a_refusal_lists_the_layouts(tmp_path, read):
    (tmp_path / "file").write_text("1\n2\n")
    with pytest.raises(InputError, match=r"'topic document (grade|rank)'.*a header"):
        read(tmp_path / "file")


def test_a_report_speaks_plainly_of_every_tree_and_names_no_folder(cli, build, files, tmp_path):
    collection = build(make_records())
    collection.cluster("ward", linkage="ward")
    (tmp_path / "cuts.json").write_text(json.dumps({r["id"]: r["topic"] for r in make_records()}))
    collection.import_tree(tmp_path / "cuts.json", "given")
    options = "--tree", "default,ward,given", "--labels", "topic", "--report", tmp_path / "r.txt"
    printed = cli("eval", collection._snapshot.folder.path, *files, *options, "--json").stdout
    findings, text = json.loads(printed)["findings"], (tmp_path / "r.txt").read_text("utf-8")
    counts = [sum(f"tree {name!r}" in own for own in findings) for name in ("ward", "given")]
    assert counts[0] == counts[1] > 5 and not any("default:" in own for own in findings)
    assert str(tmp_path) not in printed + text
    assert all(f"- {name}" in text for name in ("E is", "β is", "ARI, the", "NMI, n"))


@pytest.mark.parametrize("packages", ["booktabs,graphicx", "booktabs"])
def test_latex_compiles_and_fits_the_page(collection, qrels, tmp_path, lacking, packages):
    if not shutil.which("pdflatex"):
        lacking("no pdflatex")
    kinds = dict(zip("1234", ["solar", "sourdough", "otters", "chess"]))
    topics = {f"{kind}{n}": f"{kinds[kind]} 水 $5 & \\x_{n}" for kind in kinds for n in range(15)}
    report = collection.evaluate(
        topics, {key: qrels[key[0]] for key in topics}, measures="RR,Rprec"
    )
    report.save(tmp_path / "tables.tex", details=True)
    report.save(tmp_path / "charts.pdf")
    chart = r"\includegraphics[page=2,width=\linewidth]{charts}" * ("graphicx" in packages)
    body = rf"\input{{tables}}\ref{{tab:evaluation-of-collection:rankings}}\par\noindent{chart}"
    paper = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}{body}"
    (tmp_path / "paper.tex").write_text(paper + r"\end{document}")
    for _ in range(2):
        command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper"]
        log = subprocess.check_output(command, cwd=tmp_path, stdin=subprocess.DEVNULL).decode(
            "latin-1"
        )
    assert "undefined" not in log and "too large" not in log
    assert "Overfull" not in log or not chart
    tables = (tmp_path / "tables.tex").read_text("utf-8")
    assert r"\textbf{0." in tables and r"\textsuperscript{a" in tables and "水" in tables
