"""The topic map: what it holds, who shows it, and how it follows a change."""

import csv
import io
import random
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import normalized_mutual_info_score

from dendrosearch import Collection
from dendrosearch.base.errors import NotFoundError, OutdatedError
from tests.corpus import make_records, topic_of

COMETS = "comet tail nucleus orbit perihelion coma outgassing telescope"


def about(words, count, name, seed=0):
    rng = random.Random(seed)
    texts = (
        " ".join(f"the {own}" for own in rng.choices(words.split(), k=9)) for _ in range(count)
    )
    return [{"id": f"{name}-{at}", "text": text} for at, text in enumerate(texts)]


def walk(collection, cluster=None):
    here = collection.explore(cluster).path[-1]
    yield here
    for child in here.children:
        yield from walk(collection, child.id)


def tops(collection):
    return {topic.id: topic.label for topic in collection.overview().topics}


def top_of(collection, doc_id):
    return collection.context(doc_id).path[1]


def check_whole(collection):
    """Every document is in one topic at each level, and its page agrees."""
    ends = {}
    for topic in walk(collection):
        members = [each.id for each in collection.members(topic.id)]
        assert len(set(members)) == topic.size
        assert sum(child.size for child in topic.children) in (0, topic.size)
        ends |= dict.fromkeys(members, topic.id)
    assert len(ends) == len(collection)
    assert all(collection.context(key).path[-1].id == end for key, end in ends.items())


@pytest.fixture
def large(build):
    return build(make_records(100))


def test_the_top_topics_are_the_subjects_and_divide_until_they_can_be_read(large):
    topics = large.overview().topics
    assert [len({topic_of(key) for key in topic.doc_ids}) for topic in topics] == [1] * 4
    assert max(topic.size for topic in walk(large) if not topic.children) <= 30
    check_whole(large)


def test_everything_shows_the_same_topics(cli, large):
    overview, folder = large.overview(), large._snapshot.folder.path
    facts = [(topic.id, topic.label, topic.size) for topic in overview.topics]
    assert [(own.id, own.label, own.size) for own in large.explore().path[0].children] == facts
    assert [own.id for own in large.overview(4).topics] == [own.id for own in overview.topics]
    for row in csv.DictReader(io.StringIO(cli("export", folder, "--format", "csv").stdout)):
        top = top_of(large, row["document"])
        assert (row["topic_id"], row["label"]) == (top.id, top.label)
    printed, page = cli("overview", folder).stdout, overview.to_html()
    assert all(key in printed and key in page and name in page for key, name, _ in facts)
    assert not large.explore(tree="default").path[0].id.startswith(facts[0][0][:8])


@pytest.mark.parametrize("k", [1, 2, 7, 60, 120])
def test_any_number_of_topics_can_be_opened_later(collection, folder, k):
    topics = collection.overview(k).topics
    assert len(topics) == k
    for topic in (topics[0], topics[-1]):
        assert {own.id for own in Collection.open(folder).members(topic.id)} == set(topic.doc_ids)


def test_the_order_of_the_sources_changes_nothing(build, large):
    assert build(make_records(100)[::-1]).overview().topics == large.overview().topics


def test_copies_stay_together(build):
    records = make_records(15)
    copies = [{**records[0], "id": f"copy-{at}"} for at in range(50)]
    numbered = [{"id": f"form-{at}", "text": f"oven flour {at}"} for at in range(90)]
    collection = build(records + copies[:45] + numbered)
    collection.add(copies[45:])
    for alike in ([records[0], *copies], numbered):
        assert len({collection.context(own["id"]).path[-1].id for own in alike}) == 1
    clusters = collection.overview(9).clusters()
    assert len({clusters[own["id"]] for own in [records[0], *copies]}) == 1


def test_added_documents_join_their_topics_and_nothing_else_moves(large):
    before, paths = tops(large), {key: large.context(key).path for key in ("solar-1", "river-7")}
    new = [own | {"id": f"{own['id']}-new"} for own in make_records(3, seed=1)]
    large.add([*new, {"id": "stray", "text": "xylophone"}])
    assert list(tops(large).items()) == [*before.items(), (top_of(large, "stray").id, "Other")]
    for own in new:
        assert top_of(large, own["id"]).id == top_of(large, own["id"].removesuffix("-new")).id
    for key, path in paths.items():
        assert [own.id for own in large.context(key).path] == [own.id for own in path]
    check_whole(large)


def test_a_topic_that_grows_by_additions_is_divided(large):
    large.add(about("pawn gambit", 250, "burst"))
    assert max(topic.size for topic in walk(large) if not topic.children) <= 60
    check_whole(large)


@pytest.mark.parametrize("shared_words", ["", " sunlight"])
@pytest.mark.parametrize("count", [150, 500])
def test_a_new_subject_gets_a_topic_and_the_old_ones_keep_theirs(large, shared_words, count):
    before, solar = tops(large), top_of(large, "solar-0").id
    large.add(about(COMETS + shared_words, count, "comet"))
    large.cluster()
    assert before.items() <= tops(large).items()
    assert top_of(large, "comet-0").id not in before and top_of(large, "solar-0").id == solar
    assert set(top_of(large, "comet-0").terms) & set(COMETS.split())
    check_whole(large)


def test_rebuilding_after_a_small_change_keeps_most_subtopics(large):
    before = {topic.id for topic in walk(large)}
    large.remove("solar-0")
    large.cluster()
    assert len(before & {topic.id for topic in walk(large)}) > 0.7 * len(before)


def test_replacing_a_collection_by_much_the_same_keeps_its_ids_and_names(large):
    before, folder = tops(large), large._snapshot.folder.path
    assert tops(Collection.build(make_records(100)[3:], folder, replace=True)) == before
    other = Collection.build(about(COMETS, 50, "comet"), folder, replace=True, force=True)
    assert not tops(other).keys() & before.keys()


def test_a_collection_that_grows_from_nothing_gets_a_map(build):
    records = make_records(40)
    random.Random(0).shuffle(records)
    collection = build(records[:2])
    for start in range(2, len(records), 40):
        collection.add(records[start : start + 40])
    topics = collection.overview().topics
    assert [len({topic_of(key) for key in topic.doc_ids}) for topic in topics] == [1] * 4


def test_a_removed_topic_says_so_and_leaves_no_word(large):
    river, flat = top_of(large, "river-0"), large.overview(3).topics[0]
    large.remove([own.id for own in large.members(river.id)])
    for gone in (river, flat):
        with pytest.raises(OutdatedError):
            large.explore(gone.id)
    with pytest.raises(NotFoundError, match="no topic"):
        large.explore(f"{river.id}9999")
    files = [path.read_bytes() for path in large._snapshot.folder.path.rglob("*") if path.is_file()]
    assert not any(b"otter" in own for own in files)
    check_whole(large)


@pytest.mark.parametrize("tree", [None, "default"])
def test_links_to_the_root_and_to_other_survive_a_change_or_say_why_not(build, tree):
    strays = [{"id": at, "text": f"w{at}x"} for at in range(5)]
    collection = build(make_records() + strays)
    root = collection.explore(tree=tree).path[0]
    other = root.children[-1]
    assert other.is_rest
    assert collection.search("w1x oven", within=other.id).total == 1
    collection.add([{"id": "new", "text": "zither"}, *about(COMETS, 4, "comet")])
    collection.remove("solar-0")
    assert collection.explore(root.id).path[-1].size == len(collection)
    if tree:
        with pytest.raises(OutdatedError, match="Other"):
            collection.explore(other.id)
    else:
        assert {own.id for own in collection.members(other.id)} >= {"new", *"01234"}


def test_a_query_inside_a_topic_lists_its_own_matches(large):
    query = "winter sunlight^9 roof^9 flour^9 oven^9 fur^9 fish^9"
    chess = top_of(large, "chess-0")
    level = large.explore(chess.id, query, k=100)
    expected = large.search(query, 100, within=chess.id)
    assert level.path[-1].hits == 0
    assert level.path[-1].matches == len(level.documents) == expected.total > 10
    assert all(topic_of(hit.id) == "chess openings" for hit in level.documents)


def test_a_query_with_no_matches_lists_nothing_and_suggests_a_word(collection):
    level = collection.explore(query="sourdogh")
    assert (level.documents, level.suggestion) == ([], "sourdough")
    assert "No document" in level.note


def test_a_stop_label_replaces_a_stored_name(folder, collection):
    banned = top_of(collection, "river-0").label
    assert banned not in tops(Collection.open(folder, stop_labels=[banned])).values()


def test_format_1_has_a_map_that_its_first_write_stores(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "format-1", tmp_path / "old")
    collection, manifest = Collection.open(tmp_path / "old"), tmp_path / "old" / "manifest.json"
    written, before = manifest.read_bytes(), tops(collection)
    assert len(before) > 1 and manifest.read_bytes() == written
    collection.cluster("more")
    assert collection._snapshot.contents.topics and tops(collection) == before


WORDS = st.lists(
    st.sampled_from(["ant", "bee", "cat", "dog", "eel", "fox", "the", "7"]), max_size=4
)


@settings(max_examples=15)
@given(st.lists(WORDS.map(" ".join), max_size=70), st.data())
def test_any_small_collection_has_a_whole_map(tmp_path_factory, texts, data):
    records = [{"id": at, "text": text} for at, text in enumerate(["ant", *texts])]
    split = data.draw(st.integers(1, len(records)))
    collection = Collection.build(records[:split], tmp_path_factory.mktemp("small"))
    if records[split:]:
        collection.add(records[split:])
    check_whole(collection)
    k = data.draw(st.integers(1, len(collection)))
    assert len(collection.overview(k).topics) == k


def test_short_requests_fall_into_their_domains(build, real_data):
    requests = real_data.clinc()
    clusters = build([{"id": own["id"], "text": own["text"]} for own in requests]).overview(10)
    found = clusters.clusters()
    pairs = [(own["label"], found[str(own["id"])]) for own in requests]
    assert normalized_mutual_info_score(*zip(*pairs)) > 0.48
