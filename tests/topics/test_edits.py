"""Correcting the topic map, and how the corrections last."""

import json
import random
import signal
import subprocess
import sys

import pytest

from dendrosearch import Collection, DendrosearchError
from dendrosearch.base.errors import CollectionError, OutdatedError
from tests.corpus import make_records, topic_of
from tests.topics.test_map import COMETS, about, check_whole, top_of, tops, walk


@pytest.fixture
def own(build):
    return build(make_records(50))


def folder_of(collection):
    return collection._snapshot.folder.path


def reopened(collection):
    return Collection.open(folder_of(collection))


def ids_in(collection, topic):
    return {member.id for member in collection.members(topic)}


def subjects_of(collection, name):
    [topic] = [topic for topic in walk(collection) if topic.label == name]
    return {topic_of(key) for key in ids_in(collection, topic.id)}


def test_a_name_shows_everywhere(cli, own):
    topic = top_of(own, "river-0")
    assert own.rename_topic(topic.id, " Wild\nlife ").topics == [topic.id]
    for collection in (own, reopened(own)):
        assert tops(collection)[topic.id] == top_of(collection, "river-3").label == "Wild life"
    for command in ("overview", "export", "trends --json", "crosstab topic", "edits"):
        name, *more = command.split()
        assert "Wild life" in cli(name, folder_of(own), *more).stdout


def test_merged_topics_become_the_subtopics_of_one(own):
    parts = [top_of(own, key).id for key in ("river-0", "chess-0")]
    [merged] = own.merge_topics(parts, "Hobbies").topics
    assert (own.overview().topics[0].id, len(tops(own))) == (merged, 3)
    assert subjects_of(own, "Hobbies") == {"river otters", "chess openings"}
    assert {child.id for child in own.explore(merged).path[-1].children} == set(parts)
    check_whole(own)


def test_a_split_parts_what_does_not_belong_together_and_takes_new_documents(own):
    [merged] = own.merge_topics([top_of(own, key).id for key in ("river-0", "chess-0")]).topics
    parts = own.split_topic(merged).topics
    own.add([{"id": "chess-new", "text": "pawn gambit rook"}])
    assert sorted(len(ids_in(own, part)) for part in parts) == [50, 51]
    assert all(len(set(map(topic_of, ids_in(own, part)))) == 1 for part in parts)
    with pytest.raises(OutdatedError):
        own.explore(merged)


def test_moved_documents_are_in_their_new_topic_alone(own):
    chess = top_of(own, "chess-0").id
    before = ids_in(own, chess)
    own.move(["river-1", "solar-2"], chess)
    assert ids_in(own, chess) == before | {"river-1", "solar-2"}
    check_whole(own)


def test_a_hidden_topic_leaves_the_map_but_not_the_collection(own):
    river = top_of(own, "river-0")
    own.hide_topic(river.id)
    assert river.id not in tops(own) and own.explore().path[0].size == 150
    assert len(own.overview(2).clusters()) == 150 and own.overview().plot_matrix().axes
    assert own.search("otters").total == 50
    assert [step.label for step in own.context("river-0").path[:2]] == [
        "Hidden topics",
        river.label,
    ]
    assert own.to_frame()["topic"].value_counts()["Hidden topics"] == 50


def random_edit(collection, rng):
    topics = [topic.id for topic in walk(collection)][1:]
    documents = rng.sample(sorted(ids_in(collection, None)), 3)
    return rng.choice(
        [
            lambda: collection.rename_topic(rng.choice(topics), f"Name {rng.random()}"),
            lambda: collection.merge_topics(rng.choices(topics, k=3)),
            lambda: collection.split_topic(rng.choice(topics), rng.randint(2, 4)),
            lambda: collection.move(documents, rng.choice(topics)),
            lambda: collection.hide_topic(rng.choice(topics[-3:])),
        ]
    )()


@pytest.mark.parametrize("seed", range(4))
def test_any_edits_leave_a_whole_map_and_undo_retraces_them(own, seed):
    rng, states = random.Random(seed), [list(walk(own))]
    while len(states) < 9:
        try:
            assert random_edit(own, rng).topics
            states.append(list(walk(own)))
        except DendrosearchError:
            assert list(walk(own)) == states[-1]
        assert all(sum(c.size for c in topic.children) in (0, topic.size) for topic in states[-1])
    assert list(walk(reopened(own))) == states.pop()
    while states:
        own.undo()
        assert list(walk(own)) == states.pop()


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("change", ["sync", "cluster", "replace"])
def test_edits_follow_their_documents(build, jsonl, change, has_ids):
    def saved(records):
        return jsonl(
            [each | {"id": each["id"] if has_ids else None, "key": each["id"]} for each in records]
        )

    def doc_id(key):
        return own.search("", filters={"key": key}).hits[0].id

    own = build(saved(records := make_records(50)))
    river, chess, solar, bread = (
        top_of(own, doc_id(f"{key}-0")).id for key in ("river", "chess", "solar", "sourdough")
    )
    own.rename_topic(river, "Wildlife")
    own.rename_topic(own.merge_topics([chess, solar]).topics[0], "Indoors")
    own.move(doc_id("chess-7"), river)
    own.hide_topic(bread)

    source = saved(about(COMETS, 45, "comet") + records[5:])  # which shifts every row
    if change == "replace":
        own = Collection.build(source, folder_of(own), replace=True, force=True)
    else:
        own.sync(force=True)
    if change == "cluster":
        own.cluster()
    assert all(edit.topics for edit in own.edits())
    expected = {
        "river-9": "Wildlife",
        "chess-7": "Wildlife",
        "chess-8": "Indoors",
        "solar-9": "Indoors",
    }
    assert {key: top_of(own, doc_id(key)).label for key in expected} == expected
    assert own.context(doc_id("sourdough-9")).path[0].label == "Hidden topics"


def test_an_edit_that_fits_nothing_is_kept_listed_and_comes_back(cli, own, caplog):
    own.rename_topic(top_of(own, "river-0").id, "Wildlife")
    records = make_records(50)
    without = [record for record in records if record["topic"] != "river otters"]
    own = Collection.build(without, folder_of(own), replace=True, force=True)
    assert "Wildlife" not in tops(own).values() and own.edits()[0].topics == []
    assert "No topic now fits 1 edit" in caplog.text
    assert "fits no topic" in cli("edits", folder_of(own)).stdout
    own = Collection.build(records[1:], folder_of(own), replace=True)
    assert subjects_of(own, "Wildlife") == {"river otters"}


def test_undoing_a_merge_leaves_its_name_on_no_part(own):
    merge = own.merge_topics([top_of(own, key).id for key in ("river-0", "chess-0")])
    own.rename_topic(merge.topics[0], "Hobbies")
    own.undo(merge.id)
    assert [edit.topics for edit in own.edits()] == [[]] and "Hobbies" not in tops(own).values()


def test_the_commands_take_names_and_ids(cli, own):
    folder, (first, second, third, _) = folder_of(own), tops(own).items()
    assert cli("rename", folder, first[1], "One").exit_code == 0
    assert cli("merge", folder, "one", second[0], "--name", "Both").exit_code == 0
    assert cli("move", folder, own.overview().topics[2].doc_ids[0], "--to", "Both").exit_code == 0
    assert len(json.loads(cli("split", folder, third[0], "-k", 3, "--json").stdout)["topics"]) == 3
    assert "Both (101)" in cli("overview", folder).stdout
    assert "One (" in cli("overview", folder, "--within", "both").stdout
    cli("hide", folder, "Both")
    assert "Both" not in cli("overview", folder).stdout
    assert "Hid “Both”" in cli("undo", folder).stdout


def test_mistakes_are_explained_and_not_logged(own):
    root, cluster = own.explore().path[0], own.search("oven").best.id
    top = own.explore(root.children[0].id).path[-1]
    for mistake, message in [
        (lambda: own.rename_topic(top.id, " "), "1 to 100"),
        (lambda: own.rename_topic(top.id, "a\x1b[0m"), "1 to 100"),
        (lambda: own.rename_topic(root.id, "x"), "not a subject"),
        (lambda: own.rename_topic(cluster, "x"), "stored map"),
        (lambda: own.rename_topic("unheard of", "x"), "No topic has"),
        (lambda: own.merge_topics([top.id, top.id]), "at least two"),
        (lambda: own.merge_topics([top.id, top.children[0].id]), "already part"),
        (lambda: own.split_topic(top.id, 11), "from 2 to 10"),
        (lambda: own.move(["river-0", "nobody"], top.id), "no document"),
        (lambda: own.rename_topic(top.id, "Other"), "taken for another"),
        (own.undo, "no edit"),
    ]:
        with pytest.raises(DendrosearchError, match=message):
            mistake()
    assert reopened(own).edits() == []


@pytest.mark.parametrize("damaged", [b"SQLite format", b"Wildlife"])
def test_a_damaged_log_is_named_and_searches_go_on(own, damaged):
    own.rename_topic(top_of(own, "river-0").id, "Wildlife")
    path = folder_of(own) / "edits.sqlite"
    path.write_bytes(path.read_bytes().replace(damaged, damaged.upper()))
    for use in (reopened(own).overview, lambda: Collection.verify(path.parent)):
        with pytest.raises(CollectionError, match=r"edits\.sqlite"):
            use()
    assert reopened(own).search("oven").total


WRITER = """
import sys
from dendrosearch import Collection
collection = Collection.open(sys.argv[1])
topic = collection.overview().topics[int(sys.argv[2])].id
for number in range(10**6):
    print(collection.rename_topic(topic, f"{sys.argv[2]} {number}").id, flush=True)
"""


def test_writers_that_race_and_are_killed_lose_no_acknowledged_edit(own):
    command = [sys.executable, "-c", WRITER, folder_of(own)]
    writers = [subprocess.Popen([*command, at], stdout=subprocess.PIPE, text=True) for at in "01"]
    acknowledged = [int(writer.stdout.readline()) for writer in writers for _ in range(15)]
    for writer in writers:
        writer.send_signal(signal.SIGKILL)
        acknowledged += map(int, writer.communicate()[0].split())
    assert len(set(acknowledged)) == len(acknowledged)
    assert set(acknowledged) <= {edit.id for edit in reopened(own).edits()}


@pytest.mark.parametrize("has_column", [False, True])
def test_the_names_of_an_imported_clustering_are_used(own, has_column):
    names = {"river": "Wildlife", "chess": "Games", "solar": "Topic 3", "sourdough": "=Baking"}
    rows = []
    for record in make_records(50):
        name = names[record["id"].split("-")[0]]
        cells = (
            {"cluster": len(name) + ord(name[0]), "name": name} if has_column else {"cluster": name}
        )
        rows.append({"id": record["id"], **cells})
    own.import_tree(rows)
    own.add([{"id": "new", "text": "pawn gambit"}])
    labels = {topic.label for topic in own.overview().topics}
    assert labels > {"Wildlife", "Games", "=Baking"} and "Topic 3" not in labels
    assert top_of(own, "new").label == own.search("gambit", min_size=51).best.label == "Games"
    assert own.to_frame().set_index("id")["topic"]["river-0"] == "Wildlife"


def test_a_name_is_not_given_to_two_siblings(own):
    first, second = own.overview().topics[:2]
    own.rename_topic(first.id, "Animals of rivers")
    with pytest.raises(DendrosearchError, match="merge the two"):
        own.rename_topic(second.id, "animals of rivers")
    with pytest.raises(DendrosearchError, match="did you mean 'Animals of rivers'"):
        own.hide_topic("animals")
