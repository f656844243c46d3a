import gc
import json
import random
import shutil

import pytest

from dendrosearch import Collection
from dendrosearch.retrieval.options import GROUPINGS
from tests.corpus import COMMON, TOPICS, topic_of


def every_text(groups):
    for group in groups:
        yield from [group.label, *group.terms, *every_text(group.children)]


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_each_method_makes_the_groups_asked_for_and_repeats(collection, grouping):
    hits = sorted(hit.id for hit in collection.search(COMMON, 200).hits)
    for n_groups in (1, 4, 7):
        groups = collection.search(COMMON, grouping=grouping, n_groups=n_groups, seed=3).groups
        assert len({group.label for group in groups}) == len(groups) == n_groups
        assert sorted(key for group in groups for key in group.doc_ids) == hits
        assert (
            groups == collection.search(COMMON, grouping=grouping, n_groups=n_groups, seed=3).groups
        )
    pure = [group for group in groups if len(set(map(topic_of, group.doc_ids))) == 1]
    assert len(pure) >= 5


@pytest.mark.parametrize("grouping", GROUPINGS)
@pytest.mark.parametrize(
    "texts", [["word"], ["word one", "word two", "word"], [f"word {n}" for n in range(30)]]
)
def test_hits_with_nothing_to_tell_them_apart(build, grouping, texts):
    for n_groups in (None, 2, 500):
        groups = build(texts=texts).search("word", grouping=grouping, n_groups=n_groups).groups
        assert sum(len(group.doc_ids) for group in groups) == len(texts)
        assert [group.label for group in groups].count("Other") <= 1


def test_the_seed_matters(collection):
    runs = [collection.search(COMMON, grouping="k-means", seed=seed).groups for seed in (0, 1)]
    assert runs[0] != runs[1]


def test_the_command_line_shows_each_groups_top_three(cli, folder, collection):
    printed = cli("search", folder, COMMON, "--grouping", "buckshot", "--groups", 3).stdout
    for group in collection.search(COMMON, grouping="buckshot", n_groups=3).groups:
        assert all(f"  {key}\n" in printed for key in group.doc_ids[:3])


def test_labels_do_not_echo_the_query_or_the_parent(collection):
    for group in collection.search("sourdough bread chess").groups:
        assert not set(group.label.split()) <= {"sourdough", "bread", "chess"}
        assert all(
            not set(child.label.split()) <= set(group.label.split()) for child in group.children
        )


def test_stop_labels_need_no_rebuild(cli, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert {"solar panels", "river otters"} <= set(
        every_text(Collection.open(copy).search(COMMON).groups)
    )
    (copy / "stop-labels.txt").write_text("# ours\nSolar Panel\n\n")
    (tmp_path / "more").write_text("otter")
    texts = " ".join(every_text(Collection.open(copy, stop_labels=["otter"]).search(COMMON).groups))
    assert not any(word in texts for word in ("solar", "panel", "otter"))
    printed = cli("overview", copy, "-k", 4, "--json", "--stop-labels", tmp_path / "more").stdout
    labels = {topic["label"] for topic in json.loads(printed)["topics"]}
    assert labels & set(TOPICS) == {"chess openings", "sourdough bread"}


def label_of(build, make_text):
    """The label of twelve documents among others that share none of their words."""
    rng = random.Random(0)

    def noise():
        return " of the ".join(f"w{rng.randrange(3000)}" for _ in range(4))

    texts = [f"{noise()}. {make_text(noise)} {noise()}." for _ in range(12)]
    collection = build(texts=texts + [noise() for _ in range(50)])
    best = collection.search("", relevant=list(map(str, range(12))), beta=3).best
    return best.label, " ".join(best.terms)


@pytest.mark.parametrize(
    "phrase",
    [
        "retinal vessel segmentation",
        "Bank of Japan",
        "text-to-image generation",
        "U.S. exports",
        "信息检索",
    ],
)
def test_a_label_is_the_whole_phrase_as_it_is_written(build, phrase):
    assert label_of(build, lambda noise: f"We improve the {phrase} with")[0] == phrase


@pytest.mark.parametrize(
    "clutter",
    [
        "\\textbf{\\emph} &amp; &quot; \\textbf{\\emph}",
        "\nIn article <1@x.edu> jq@x.edu (Jane Quux) writes:\n",
        "\nReply-To: Jane Quux\n",
        "Jane Quux, Quux Laboratories | my opinions are not those of Quux Laboratories at all.",
    ],
)
def test_markup_bylines_and_signatures_are_no_labels(build, clutter):
    label, terms = label_of(build, lambda noise: f"{clutter} {noise()} on the glacier in")
    assert label == "glacier"
    assert not any(word in terms for word in ("textbf", "emph", "amp", "Reply"))


def test_a_search_leaves_no_garbage_for_a_collection_to_find(collection):
    """The commands collect seldom, so a cycle would hold each search's arrays for long."""
    collection.search("price")
    gc.collect()
    gc.disable()
    try:
        assert collection.search("price").groups and gc.collect() == 0
    finally:
        gc.enable()
