"""Reviews, through `Collection` and the command."""

import csv
import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from dendrosearch import Collection
from dendrosearch.base.errors import CollectionError, InputError, NotFoundError
from dendrosearch.retrieval.review.model import ReviewWeights, _solve
from tests.corpus import make_records, topic_of


@pytest.fixture
def path(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "own")


@pytest.fixture
def own(path):
    return Collection.open(path)


def screen(review, count, wanted="river"):
    for _ in range(count):
        [hit] = review.next()
        review.mark(hit.id, hit.id.startswith(wanted))


def test_the_model_is_a_weighted_ridge_regression():
    rng, weights = np.random.default_rng(0), ReviewWeights()
    rows, is_relevant = rng.random((30, 8), np.float32), np.arange(30) < 6
    costs = np.where(is_relevant, weights.balance / 6, 1 / 24)
    ridge = Ridge(fit_intercept=False)
    ridge.fit(rows, 2.0 * is_relevant - 1, weights.fit * costs / costs.mean())
    assert _solve([(rows, 1.0)], is_relevant, weights) @ rows == pytest.approx(
        ridge.coef_, abs=0.01
    )


def test_marks_lead_to_what_the_query_misses(own):
    review = own.review("animals", query="whiskers AND pup")
    screen(review, 30)
    assert review.progress().relevant == 30 > own.search("whiskers AND pup").total
    assert all(topic_of(hit.id) != "river otters" for hit in review.next(200))
    assert sum(place.relevant for place in review.topics()) == 30


def test_with_no_query_it_wanders_until_it_finds_something(own):
    review = own.review("animals")
    assert len({topic_of(hit.id) for hit in review.next(20)}) == 4
    screen(review, 45)
    assert review.progress().relevant == 30


def test_rejected_documents_turn_it_from_their_like(own):
    review = own.review("either", query="otters chess")
    first = topic_of(review.next()[0].id)
    for hit in [hit for hit in review.next(60) if topic_of(hit.id) == first][:5]:
        review.mark(hit.id, False)
    assert first not in {topic_of(hit.id) for hit in review.next(5)}


def test_embeddings_lead_where_words_do_not(build):
    records = [
        {"id": n, "text": f"word{n} text", "vector": [1 - n % 2, n % 2, 3]} for n in range(40)
    ]
    review = build(records, vector_field="vector").review("odd")
    review.add_marks({1: True, 2: False})
    assert all(int(hit.id) % 2 for hit in review.next(19))


def test_it_stops_only_when_it_may(own):
    review = own.review("animals", query="otters")
    screen(review, 31)
    assert not review.progress(recall=0.8).can_stop
    more = int(review.progress(recall=0.8).advice.split()[7])
    screen(review, more - 1)
    assert not review.progress(recall=0.8).can_stop
    screen(review, 1)
    progress = review.progress(recall=0.8)
    assert progress.can_stop and progress.unread > 40 and "80%" in progress.advice

    review.skip(review.next()[0].id)
    assert not review.progress(recall=0.8).can_stop


@pytest.mark.parametrize("one_by_one", [False, True])
def test_marks_that_it_did_not_ask_for_never_let_it_stop(build, one_by_one):
    records = make_records(80)
    review = build(records).review("animals", query="otters")
    known = {own["id"]: False for own in records if not own["id"].startswith("river")}
    review.add_marks({f"river-{n}": True for n in range(20)} | ({} if one_by_one else known))
    for key in known if one_by_one else ():
        review.mark(key, False)
    assert not review.progress(recall=0.8).can_stop


def test_documents_that_come_later_reopen_it(own, monkeypatch):
    review = own.review("animals", query="otters")
    screen(review, 100)
    assert review.progress(recall=0.8).can_stop
    monkeypatch.setattr(
        "dendrosearch.collection.write.recorded_sources.now", lambda: "2999-01-01T00:00:00Z"
    )
    own.add([{"id": f"new-{n}", "text": f"otters swim {n} times"} for n in range(10)])
    assert not review.progress(recall=0.8).can_stop
    assert review.next()[0].id.startswith("new-")


def test_skip_and_undo(own):
    review = own.review("animals", query="otters")
    first, second = (hit.id for hit in review.next(2))
    review.skip(first)
    assert [hit.id for hit in review.next(999)][::119] == [second, first]
    review.mark(second, True)
    review.mark(second, False)
    assert review.undo() == [second] and review.marks() == {second: True}
    assert review.undo() + review.undo() == [second, first] and review.next()[0].id == first
    with pytest.raises(NotFoundError, match="no mark"):
        review.undo()


def test_copies_are_screened_once(build):
    review = build(texts=["otter fur", "otter fur", "otter pup", "chess"]).review("r", "fur")
    assert [hit.copies for hit in review.next(9)] == [1, 0, 0]
    review.mark("1", True)
    assert review.marks() == {"0": True, "1": True} and review.progress().read == 1
    assert {hit.id for hit in review.next(9)} == {"2", "3"}


def test_marks_outlast_every_change(own, path):
    review, records = own.review("animals", query="otters"), make_records()
    marks = {"river-1": True, "chess-2": False, "river-3": True}
    review.add_marks(marks)
    own.remove("river-3")
    assert review.progress().lost == 1 and "river-3" not in review.marks()
    own.add(records)
    own.cluster()
    assert review.marks() == marks
    renamed = [record | {"id": f"x{record['id']}"} for record in records]
    again = Collection.build(renamed, path, replace=True, force=True).review("animals")
    assert again.marks() == {f"x{key}": mark for key, mark in marks.items()}
    assert again.progress().query == "otters"


def test_writers_at_once_lose_no_mark(path):
    def write(topic):
        review = Collection.open(path).review("shared")
        for number in range(10):
            review.mark(f"{topic}-{number}", topic == "river")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, ["river", "chess", "solar"]))
    assert Collection.open(path).review("shared").progress().read == 30


def test_a_changed_mark_is_noticed(own, path):
    own.review("animals").mark("river-1", True)
    with sqlite3.connect(path / "reviews.sqlite") as database:
        database.execute("UPDATE marks SET verdict = 0")
    database.close()
    for use in (own.review("animals").next, lambda: Collection.verify(path)):
        with pytest.raises(CollectionError, match=r"reviews\.sqlite.*damaged"):
            use()


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "qrels"])
def test_marks_go_out_and_come_back(own, tmp_path, suffix):
    review = own.review("my animals", query="otters chess")
    screen(review, 12)
    review.save(file := tmp_path / f"marks.{suffix}")
    assert own.review("again").add_marks(file) == 12
    assert own.review("again").marks() == review.marks()


def test_ris_is_read_back_as_papers(build, tmp_path):
    paper = {"id": "a", "title": "Fur", "text": "One\nER  - \nTwo", "doi": "10.1234/x"}
    paper |= {"authors": ["Lutra, A.", "Enhydra, B."], "year": 2020}
    review = build([paper, {"id": "b", "text": "Chess"}]).review("r")
    review.add_marks({"a": "yes", "b": "no"})
    review.save(tmp_path / "kept.ris", only_relevant=True)
    [row] = build(tmp_path / "kept.ris").to_frame().to_dict("records")
    assert (row["title"], row["authors"], row["year"]) == ("Fur", paper["authors"], 2020)
    assert row["text"] == "One ER - Two"


def test_marks_come_from_a_column(build):
    cells = [1, 0.0, "Yes", "excluded", None, "", -1, "maybe", True]
    collection = build([{"id": n, "text": f"text {n}", "Kept?": c} for n, c in enumerate(cells)])
    review = collection.review("r")
    assert review.add_marks(field="kept") == 5
    assert review.marks() == {"0": True, "1": False, "2": True, "3": False, "8": True}
    assert len(review.undo()) == 5 and not review.marks()


def test_judgments_of_several_topics_need_one_named(own, tmp_path):
    (file := tmp_path / "qrels").write_text("01 0 river-1 2\n01 0 chess-1 0\n2 0 chess-1 1\n")
    with pytest.raises(InputError, match="2 topics"):
        own.review("r").add_marks(file)
    own.review("r").add_marks(file, topic=1)
    assert own.review("r").marks() == {"river-1": True, "chess-1": False}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda review: review.mark("river-1", "no"), "True or False"),
        (lambda review: review.mark("nothing", True), "no document"),
        (lambda review: review.next(0), "number of documents"),
        (lambda review: review.add_marks(field="topic"), "a mark is 1 or 0"),
        (lambda review: review.add_marks({"a": 1, "b": 0}), "lacks 2"),
        (lambda review: review.progress(recall=95), "recall"),
        (lambda review: review.save("marks.doc"), "format"),
    ],
)
def test_a_mistake_is_named_and_marks_nothing(own, mistake, message):
    with pytest.raises(InputError, match=message):
        mistake(review := own.review("r"))
    assert not review.marks()


def test_the_command(cli, path, tmp_path):
    def review(*words):
        return json.loads(cli("review", path, *words, "--json").stdout)

    first, second, *_ = (hit["id"] for hit in review("My pets", "--query", "otters")["next"])
    assert review("My pets", "--yes", first, "--no", second)["found_at"] == [2]
    assert "1 relevant of 2 read" in cli("review", path).stdout
    assert cli("review", path, "My pets", "--yes", "river-0", "--no", "river-0").exit_code == 1
    assert cli("review", path, "Mistyped", "-o", tmp_path / "marks.csv").exit_code == 1
    review("My pets", "-o", tmp_path / "marks.csv")
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as lines:
        assert [(row["id"], row["relevant"]) for row in csv.DictReader(lines)] == [
            (second, "0"),
            (first, "1"),
        ]
    review("My pets", "--delete")
    assert review() == {"reviews": []}


def test_marks_rerank_a_search_and_leave_its_groups(collection):
    plain = collection.search("winter village", 200)
    liked, disliked = (next(h.id for h in plain.hits if h.id[0] == own) for own in "rc")
    marks = {"relevant": [liked], "irrelevant": [disliked]}
    marked = collection.search("winter village", 200, **marks)
    ids = [hit.id for hit in marked.hits]
    assert (ids[0], ids[-1]) == (liked, disliked) and set(ids) == {h.id for h in plain.hits}
    assert set(map(topic_of, ids[:8])) == {"river otters"} and marked.groups == plain.groups
    assert [own.id for own in collection.results("winter village", **marks)] == ids


def test_eval_simulates_a_review(build):
    records = [own | {"kept": int("river" in own["id"])} for own in make_records()]
    collection = build(records)
    by_labels = collection.evaluate(labels="kept", review=True, query="pup pawn bishop")
    qrels = {"1": {own["id"]: 1 for own in records if own["kept"]}}
    judged = collection.evaluate({"1": "pup pawn bishop"}, qrels, review=True)
    figures = by_labels.summary["review"]
    assert figures == judged.summary["review"] and "<img" in judged.to_html()
    assert figures["review"]["read@95"] < figures["ranking"]["read@95"]
    assert figures["review"]["WSS@95"] == pytest.approx(0.95 - figures["review"]["read@95"] / 120)
    with pytest.raises(InputError, match="only for --review"):
        collection.evaluate(labels="kept", query="pup")
