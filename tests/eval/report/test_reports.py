import csv
import io
import json

import pytest
from bs4 import BeautifulSoup

from dendrosearch import DendrosearchError, __version__
from dendrosearch.retrieval.options import GROUPINGS
from tests.corpus import make_records


def test_every_form_records_the_figures_settings_and_version(cli, folder, files, tmp_path):
    paths = [tmp_path / f"r.{suffix}" for suffix in ("html", "json", "csv", "tex", "txt")]
    reports = [word for path in paths for word in ("--report", path)]
    printed = json.loads(
        cli("-q", "eval", folder, *files, "--cutoff", 17, "--json", *reports).stdout
    )
    assert list(printed["optimal_e"]) == ["0.5", "1", "2"]
    assert printed == json.loads(paths[1].read_text())
    for path in paths:
        text = path.read_text("utf-8")
        assert __version__ in text and "cutoff" in text and "top-17:bm25" in text
    for path in (paths[0], *paths[3:]):
        assert f"{printed['optimal_e']['1']:.3f}" in path.read_text("utf-8")
    rows = list(csv.DictReader(io.StringIO(paths[2].read_text())))
    assert [float(row["value"]) for row in rows] == [row["value"] for row in printed["rows"]]
    assert json.loads(rows[0]["settings"]) == printed["settings"]


def test_a_bad_report_name_is_refused_before_the_work(cli, folder, files, tmp_path):
    for name, message in [("r.docx", "report format"), ("no/r.html", "no folder")]:
        result = cli("eval", folder, *files, "--report", tmp_path / name)
        assert (result.exit_code, result.stdout, message in result.stderr) == (1, "", True)


def test_users_text_stays_text_and_the_page_is_self_contained(collection, topics, qrels):
    topics, qrels = {"=1": "<script>roof \\input{x} 5%"} | topics, {"=1": qrels["1"]} | qrels
    report = collection.evaluate(topics, qrels)
    page = BeautifulSoup(report.to_html(), "html.parser")
    assert not page.find_all(["script", "link", "a"]) and topics["=1"] in page.text
    assert [image["src"][:18] for image in page.find_all("img")] == ["data:image/svg+xml"] * 4
    assert r"\textbackslash{}input\{x\} 5\%" in report.to_latex(details=True)
    assert ",'=1," in report.to_csv()


def test_any_two_systems_can_be_compared(cli, folder, files):
    pairs = "--compare", "top-down:default", "best-node:default", "--compare", "cosine", "bm25"
    tests = json.loads(cli("-q", "eval", folder, *files, *pairs, "--json").stdout)["tests"]
    assert [test["measure"] for test in tests][:4] == ["E0.5", "E1", "E2", "AP"]
    assert all(test["corrected_p"] >= test["p"] for test in tests)
    assert (
        "no measure in common"
        in cli("eval", folder, *files, "--compare", "bm25", "top-10:bm25").stderr
    )
    assert "choose from best-node" in cli("eval", folder, *files, "--compare", "a", "b").stderr


def test_a_single_topic_and_a_single_document_have_no_spread(build):
    report = build(texts=["heat"]).evaluate({"1": "heat"}, {"1": {"0": 1}})
    assert report.summary["systems"]["bm25"]["AP"] == {"mean": 1, "sd": None}
    assert "NaN" not in json.dumps(report.to_dict()) and "nan" not in report.to_text()
    assert "Rankings" in report.to_html()


def test_labels_and_two_trees(build, topics, qrels):
    records = make_records()
    records[0]["topic"], records[1]["topic"] = None, ["a", "b"]
    collection = build(records)
    collection.cluster("single", linkage="single")
    collection.import_tree({r["id"]: r["id"][0] for r in records}, "initials")
    report = collection.evaluate(
        topics, qrels, labels="Topic", trees=["default", "single", "initials"]
    )
    cuts = {(cut["tree"], cut["cut"]): cut["ARI"] for cut in report.summary["agreement"]}
    assert cuts["default", "refined"] == 1 and 0.5 < cuts["initials", "flat"] < 0.8
    assert 0.8 < report.summary["cophenetic"][0]["correlation"] < 1
    assert "optimal:default:single" in report.summary["systems"]
    assert any("2 of the documents" in note for note in report.notes)
    with pytest.raises(DendrosearchError, match="choose from added, source, topic"):
        collection.evaluate(labels="kind")


def test_groupings_are_compared(cli, folder, files, tmp_path):
    options = "--labels", "topic", "--groups", "2,4", "--hits", 20, "--report", tmp_path / "g.html"
    rows = json.loads(cli("-q", "groupings", folder, *files, *options, "--json").stdout)["rows"]
    assert [(row["groups"], row["grouping"]) for row in rows] == [
        (k, g) for k in (2, 4) for g in GROUPINGS
    ]
    stability = {row["grouping"]: row["seed_stability"] for row in rows}
    assert stability["default"] == stability["group-average"] == 1 > stability["k-means"]
    assert all(
        0 < row["cohesion"] < 1 and 0 < row["E1"] < 1 and row["milliseconds"] for row in rows
    )
    assert "No query has" in cli("groupings", folder, "--hits", 1000).stderr


def test_the_order_of_the_trees_changes_no_figure(build, topics, qrels):
    collection = build(make_records())
    collection.cluster("single", linkage="single")
    one, other = (
        collection.evaluate(topics, qrels, trees=trees).summary
        for trees in (["default", "single"], ["single", "default"])
    )
    assert one["systems"] == other["systems"]
    alone = collection.evaluate(topics, qrels, trees=["single"]).summary["systems"]
    for name in ("default", "optimal:default", "top-10:default"):
        assert one["systems"][f"{name}:single"] == alone[name]
    assert sorted(t["corrected_p"] for t in one["tests"]) == pytest.approx(
        sorted(t["corrected_p"] for t in other["tests"])
    )
