import numpy as np
import pytest

from dendrosearch import DendrosearchError
from tests.corpus import COMMON, make_records, topic_of


def walk(collection, cluster=None, **options):
    level = collection.explore(cluster, **options)
    yield level
    for child in level.path[-1].children:
        yield from walk(collection, child.id, **options)


@pytest.mark.parametrize(
    "shape", ["average", "complete", "single", "centroid", "shcoclust", "flat"]
)
def test_children_are_a_handful_and_divide_their_parent(build, shape):
    records = make_records(40) + [
        {"id": f"solar-x{at}", "text": "roof shade" * (at % 2)} for at in range(40)
    ]
    collection = build(records)
    if shape == "flat":
        collection.import_tree({record["id"]: at // 4 for at, record in enumerate(records)})
    else:
        collection.cluster(
            **{"method" if shape == "shcoclust" else "linkage": shape}, n_neighbors=4
        )
    ends = {}
    for level in walk(collection):
        here = level.path[-1]
        members = [mention.id for mention in collection.members(here.id)]
        assert len(set(members)) == here.size and len(here.children) in (0, *range(2, 14))
        assert sum(child.size for child in here.children) in (0, here.size)
        for parent, child in zip(level.path, level.path[1:]):
            listed = [(each.id, each.label) for each in parent.children]
            assert (child.id, child.label) in listed or child.is_rest
        ends |= dict.fromkeys(members, here.id)
    assert ends == {
        record["id"]: collection.context(record["id"]).path[-1].id for record in records
    }


def test_a_searchs_cluster_has_a_path_and_pages_of_documents(collection):
    best = collection.search("oven", min_size=12).best
    pages = [collection.explore(best.id, k=5, offset=at) for at in range(0, best.size, 5)]
    assert (pages[0].path[0].size, pages[0].path[-1].id) == (120, best.id)
    assert sorted(hit.id for page in pages for hit in page.documents) == sorted(best.doc_ids)
    assert [page.has_more for page in pages] == [True] * (len(pages) - 1) + [False]


def test_hits_and_new_documents_are_counted(build):
    records = [record | {"Year": 2000 + at % 7} for at, record in enumerate(make_records(80))]
    collection, years = build(records), {record["id"]: record["Year"] for record in records}
    for level in walk(collection, query="year:<2006", since="2005"):
        own = np.array([years[mention.id] for mention in collection.members(level.path[-1].id)])
        assert (level.path[-1].hits, level.path[-1].new) == (
            (own < 2006).sum(),
            (own >= 2005).sum(),
        )
    for group in collection.search(COMMON, since="2005").groups:
        assert group.new == sum(years[key] >= 2005 for key in group.doc_ids)


def test_without_dates_of_their_own_documents_are_new_by_when_they_were_added(collection):
    assert [collection.explore(since=year).path[0].new for year in ("2000", "2199")] == [120, 0]
    with pytest.raises(DendrosearchError, match="no field of dates 'topic'"):
        collection.explore(since="2020", date_field="topic")


def test_a_filter_alone_lights_its_matches(collection):
    assert collection.explore(filters={"topic": "river otters"}).path[0].hits == 30


def test_neighbours_are_the_nearest_by_cosine(collection):
    matrix, ids, _ = collection.term_matrix()
    cosines = (matrix @ matrix[ids.index("river-1")].T).toarray().ravel()
    neighbors = collection.context("river-1", k=5).neighbors
    assert [each.id for each in neighbors] == [ids[at] for at in np.argsort(-cosines)[1:6]]
    assert [each.similarity for each in neighbors] == pytest.approx(
        np.sort(cosines)[-2:-7:-1], abs=1e-5
    )


def test_pages_and_groups_list_the_same_hits_as_one_long_answer(collection):
    whole = collection.search(COMMON, 200)
    assert [
        hit for at in range(0, 120, 50) for hit in collection.search(COMMON, 50, offset=at).hits
    ] == whole.hits
    for group in (whole.groups[0], whole.groups[0].children[0]):
        assert [
            hit.id for hit in collection.search(COMMON, 200, group=group.id).hits
        ] == group.doc_ids


def test_a_facets_count_is_the_total_with_its_filter(collection):
    [facet] = collection.search("winter", facets=True).facets
    assert (facet.field, len(facet.values)) == ("topic", 4)
    for each in facet.values:
        narrowed = collection.search("winter", 200, filters={"Topic": each.value.upper()})
        assert narrowed.total == each.count
        assert {topic_of(hit.id) for hit in narrowed.hits} == {each.value}
    assert collection.search("", filters={"topic": "river otters"}).total == 30
    assert collection.search("winter", filters={"topic": "river*"}).total == 0


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("WHI", "whiskers"),
        ("the ro", "the rook"),
        ("solar ro", "solar roof"),
        ("sourdough b", "sourdough bread"),
    ],
)
def test_suggestions_follow_the_words_before(build, typed, first):
    records = make_records() + [{"id": at, "text": "rook " * 9} for at in range(9)]
    assert build(records).suggest(typed)[0] == first


@pytest.mark.parametrize("typed", ["", "river ", "zzz", "topic:riv"])
def test_some_text_gets_no_suggestions(collection, typed):
    assert collection.suggest(typed) == []
