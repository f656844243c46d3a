import shutil
import sys

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from dendrosearch import Collection
from dendrosearch.base.errors import InputError, ModelError
from dendrosearch.indexer.semantic import hub
from dendrosearch.indexer.semantic import model as models
from dendrosearch.indexer.semantic.model import MODEL_VARIABLE, USUAL_MODEL
from dendrosearch.web import create_app
from tests.corpus import make_records, topic_of
from tests.indexer.semantic.test_models import write_model

TEXTS = {
    "car": "The automobile's engine would not start.",
    "truck": "A lorry broke down on the motorway.",
    "cake": "Whisk the eggs and bake the sponge.",
    "pie": "Put the apple tart in a hot oven.",
    "cat": "A kitten purred on the sofa.",
    "dog": "The puppy barked and wagged its tail.",
}
RECORDS = [{"id": key, "text": text} for key, text in TEXTS.items()]


def with_vectors(records, seed=0):
    """Vectors that cut across the topics, and share a bias as real ones do."""
    rng = np.random.default_rng(seed)
    return [
        record
        | {
            "kind": f"{record['topic']} {at % 2}",
            "v": (3 + 2 * np.eye(16)[at % 2] + rng.normal(0, 0.1, 16)).tolist(),
        }
        for at, record in enumerate(records)
    ]


@pytest.fixture(scope="module")
def model(lacking):
    try:
        return models.Semantics.chosen(True, None, None).encoder()
    except ModelError as error:
        lacking(str(error))


@pytest.fixture
def model_folder(model, tmp_path):
    (tmp_path / "model").mkdir()
    files = hub.find_model(USUAL_MODEL, None, may_download=False)
    for path in (files.tokenizer, files.network):
        shutil.copy(path, tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture
def no_extra(monkeypatch):
    def remove():
        models._encoders.clear()
        monkeypatch.setitem(sys.modules, "onnxruntime", None)

    return remove


def test_meaning_ranks_and_clusters_texts_that_share_no_word(model, build):
    collection = build([*RECORDS, {"id": "empty", "text": ""}], semantic=True)
    assert collection.search("vehicle with motor trouble").hits[0].id in ("car", "truck")
    assert collection.search("vehicle with motor trouble").hits[0].related
    assert [hit.id for hit in collection.search("automobile trouble").hits] == ["car", "truck"]
    assert collection.rank("vehicle", ranker="lexical") == []
    assert collection.similar("cake").hits[0].id == "pie"
    assert collection.search("zxqv wkkj").hits == []
    nearest = [collection.context(key).neighbors[0].id for key in ("car", "cake", "cat")]
    assert nearest == ["truck", "pie", "dog"]
    assert [hit.id for hit in collection.search("oven -eggs").hits] == ["pie"]


def test_the_end_of_a_long_document_counts_as_much_as_its_start(model):
    cars, cakes = TEXTS["car"] * 60, TEXTS["cake"] * 60
    cake = model.embed(TEXTS["cake"])
    assert model.embed(cars + cakes) @ cake == pytest.approx(
        model.embed(cakes + cars) @ cake, abs=0.1
    )
    assert model.embed(cars + cakes) @ cake > model.embed(cars) @ cake + 0.2
    assert np.isfinite(model.embed("\ud800 \0")).all()


def test_add_uses_the_recorded_model(model_folder, cli, jsonl, tmp_path, monkeypatch):
    folder = tmp_path / "built"
    cli("index", jsonl(RECORDS[:-1]), "-o", folder, "--model", model_folder)
    assert f"model {model_folder}, dimensions 384" in cli("info", folder).stdout
    cli("add", folder, jsonl(RECORDS[-1:], "new.jsonl"))
    collection = Collection.open(folder)
    assert collection.rank("growling hound", 1)[0][0] == "dog"
    assert collection.context("dog").neighbors[0].id == "cat"
    page = create_app(folder).test_client().get("/?q=growling+hound").text
    assert "puppy" in page and "lexical" in page

    models._encoders.clear()
    moved = model_folder.rename(tmp_path / "moved")
    assert "There is no model in" in cli("search", folder, "hound").stderr
    monkeypatch.setenv(MODEL_VARIABLE, str(moved))
    assert "puppy" in cli("search", folder, "growling hound").stdout


def test_another_model_is_refused(model, build, tmp_path, monkeypatch):
    collection = build(RECORDS, semantic=True)
    monkeypatch.setenv(MODEL_VARIABLE, str(write_model(tmp_path / "other")))
    with pytest.raises(ModelError, match="not the model that this collection was built with"):
        collection.rank("cake")


def test_without_the_extra_only_new_embeddings_fail(model, build, no_extra):
    collection = build(RECORDS, semantic=True)
    no_extra()
    for work in (
        lambda: build(RECORDS, semantic=True),
        lambda: collection.add([{"id": "new", "text": "more"}]),
        lambda: collection.search("oven"),
    ):
        with pytest.raises(ModelError, match=r'pip install "\.\[semantic\]"'):
            work()
    collection.remove(["car", "cat", "dog"])  # so many that the segment is rewritten
    collection.cluster()
    assert collection.search("oven", ranker="lexical").total == 1
    assert collection.similar("cake").hits[0].id == "pie"


def test_a_model_that_cannot_be_had_is_named(model, build, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match="give its folder as --model"):
        build(RECORDS, model="nobody/nothing")
    (tmp_path / "tokenizer.json").write_text("{}")
    (tmp_path / "model.onnx").write_text("text")
    with pytest.raises(ModelError, match="not a usable sentence model"):
        build(RECORDS, model=tmp_path)


def test_own_vectors_need_no_extra_and_shape_tree_and_ranking(build, no_extra):
    no_extra()
    records = with_vectors(make_records())
    collection, odd = build(records, vector_field="V"), {each["id"] for each in records[1::2]}
    neighbors = [each.id for each in collection.context("river-1").neighbors]
    assert set(neighbors) <= odd and set(map(topic_of, neighbors[:3])) == {"river otters"}
    top = [key for key, _ in collection.rank("otters", 10, vector=records[1]["v"])]
    assert set(top) <= odd and set(map(topic_of, top)) == {"river otters"}
    assert topic_of(collection.search("otters").hits[0].id) == "river otters"
    collection.cluster("words", similarity="linear")
    clusters = collection.overview(4, tree="words", cut="branches").clusters()
    assert adjusted_rand_score(list(map(topic_of, clusters)), list(clusters.values())) == 1


def test_vectors_follow_their_documents_through_changes(build):
    records = with_vectors(make_records())
    collection = build(records[:100], vector_field="v")
    for at in range(100, 120, 5):
        collection.add(records[at : at + 5])
    collection.remove([each["id"] for each in records[:40]])
    records[50]["v"] = records[51]["v"]
    assert collection.add(records[50:52]).updated == 1
    fresh, query = build(records[40:], vector_field="v"), {"vector": records[77]["v"]}
    assert collection.rank("", 80, "semantic", **query) == fresh.rank("", 80, "semantic", **query)
    odd = {each["id"] for each in records[1::2]}
    assert collection.context(records[50]["id"]).neighbors[0].id in odd


@pytest.mark.parametrize(
    "options", [{"exact": False}, {"dense": True}, {"threshold": 0.3}], ids=str
)
def test_every_way_to_keep_pairs_works_on_the_blend(build, options):
    collection = build(with_vectors(make_records(70)), vector_field="v", cluster=False)
    collection.cluster(**options)
    clusters = collection.overview(8, cut="branches").clusters()
    kinds = [collection.document(key).fields["kind"] for key in clusters]
    assert adjusted_rand_score(kinds, list(clusters.values())) > 0.95
    sampled = collection.info()["trees"]["default"]["approximate"]
    assert sampled["recall"] > 0.8 if "exact" in options else sampled is None


def test_a_grid_takes_both_new_similarities(build, tmp_path):
    collection = build(with_vectors(make_records()), vector_field="v")
    kinds = ["linear", "ft-sim", "semantic"]
    cells = collection.experiment(tmp_path, labels="kind", linkages=["average"], similarities=kinds)
    scores = {cell["similarity"]: cell["ARI"] for cell in cells}
    assert scores["semantic"] > 0.95 and 0.2 < scores["ft-sim"] < 0.6 and scores["linear"] < 0.6


@pytest.mark.parametrize(
    "written",
    ["[3, 4.0]", "[3. 4.]", "3;4", "0,3;0,4", "0,3 0,4", "3,4", "3,\n4", np.array([3e30, 4e30])],
)
def test_a_vector_may_be_written_as_tables_hold_it(build, written):
    collection = build([{"id": "a", "text": "otters", "v": written}], vector_field="v")
    assert collection.rank("", 1, "semantic", vector=[1, 0])[0][1] == pytest.approx(0.6, abs=0.01)


@pytest.mark.parametrize(
    ("vector", "message"),
    [
        (None, "'b' has no vector in 'v'"),
        ([1, 2, 3], "'b' has 3 numbers, and the collection's have 2"),
        ([1, float("nan")], "finite numbers"),
        ("[0.1, ..., 0.3]", "finite numbers"),
    ],
)
def test_a_bad_vector_is_named(build, vector, message):
    records = [
        {"id": "a", "text": "otters", "v": [1, 0]},
        {"id": "b", "text": "bread", "v": vector},
    ]
    with pytest.raises(InputError, match=message):
        build(records, vector_field="v")


def test_a_collection_without_embeddings_says_how_to_get_them(build):
    collection = build(RECORDS)
    for work in (
        lambda: collection.cluster(similarity="semantic"),
        lambda: collection.rank("oven", ranker="semantic"),
    ):
        with pytest.raises(InputError, match="index --semantic"):
            work()


def test_a_long_document_is_as_near_as_its_nearest_passage(build, model):
    filler = [record["text"] for record in make_records(2)]
    pages = [*filler[:5], TEXTS["car"], *filler[5:]]
    long = [{"id": "book", "text": "\f".join(pages)}, {"id": "other", "text": "\f".join(filler)}]
    collection = build([*RECORDS[1:], *long], semantic=True)
    for change in (lambda: None, lambda: collection.remove("cat")):
        change()
        hit = collection.search("my vehicle has ignition trouble").hits[0]
        assert (hit.id, hit.passages[0].page) == ("book", 6)
