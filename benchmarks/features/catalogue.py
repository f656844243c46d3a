"""Each feature, as each interface calls it.

Texts are templates. `{a} {b} {c}` are a query's words and `{id}` its document; a name in angle
brackets is a file of `Inputs`, and DIR is the collection.
"""

from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlencode

from benchmarks.features.formats import FORMATS
from dendrosearch.clustering.ahc.linkages import LINKAGES
from dendrosearch.retrieval.options import EMBEDDING_RANKERS, GROUPINGS, RANKERS, STRATEGIES


class Feature(NamedTuple):
    name: str
    baseline: str  # a function of `baselines`, and its inputs
    python: Callable | None = None  # of the collection, the query and the inputs
    command: str = ""
    address: str = ""
    query: str = ""  # without one, the feature is run once, on a copy that is newly opened
    collection: str = "collection"
    peer_query: str = ""  # if tantivy's syntax differs


_WORDS, _GROUPS = "{a} {b} {c}", "tantivy_and_k_means <tantivy>"
_HITS, _LABELS = "tantivy_hits <tantivy>", "class_tfidf <docs.jsonl> <linkage.npy>"
_JUDGED = "--topics <topics.tsv> --qrels <qrels.txt>"
_EVALUATION = "tantivy_and_ir_measures <tantivy> <topics.tsv> <qrels.txt>"


def _flags(options):
    return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())


def index(name, source, flags="--no-cluster", baseline="tantivy_index", **options):
    def python(collection, _, inputs):
        built = inputs.place / "copy" / "built"  # which goes before the next run
        collection.build(inputs[source], built, **{"cluster": False} | options)

    command = f"index <{source}> -o DIR/built {flags}"
    return Feature(f"index: {name}", f"{baseline} <{source}>", python, command)


def cluster(name, baseline="neighbor_graph", **options):
    return Feature(
        f"cluster: {name}",
        f"{baseline} <matrix.npz>",
        lambda collection, *_: collection.cluster("timed", **options),
        f"cluster DIR --name timed {_flags(options)}".replace("--n-clusters", "-k"),
    )


def search(name, query=_WORDS, peer_query="", collection="collection", **options):
    return Feature(
        f"search: {name}",
        _GROUPS.replace("<", "<long_") if collection == "long_collection" else _GROUPS,
        lambda collection, query, _: collection.search(query, **options).to_dict(),
        f"search DIR --json {_flags(options)} -- QUERY",
        f"api/search?q=QUERY&{urlencode(options)}",
        query,
        collection,
        peer_query,
    )


def rank(ranker):
    return Feature(
        f"rank: {ranker}",
        _HITS,
        lambda collection, query, _: collection.rank(query, ranker=ranker),
        query=_WORDS,
        collection="semantic_collection" if ranker in EMBEDDING_RANKERS else "collection",
    )


def page(name, address, baseline, query="{id}", collection="collection"):
    return Feature(f"page: {name}", baseline, None, "", address, query, collection)


FEATURES = [
    *(index(name.removeprefix("docs."), name) for name in FORMATS),
    index("long documents", "long.jsonl"),
    index("split into passages", "long.jsonl", "--no-cluster --split passages", split="passages"),
    index("with the tree", "docs.jsonl", "", cluster=True),
    index(
        "own vectors",
        "vectors.parquet",
        "--no-cluster --vector-field vector",
        vector_field="vector",
    ),
    index("embeddings", "few.jsonl", "--no-cluster --semantic", "onnx_batches", semantic=True),
    *(cluster(linkage, linkage=linkage) for linkage in LINKAGES),
    cluster("gaussian", similarity="gaussian"),
    cluster("threshold", threshold=0.2),
    cluster("ft-sim", similarity="ft-sim"),
    cluster("shcoclust", "spectral_coclustering", method="shcoclust"),
    cluster("dhillon", "spectral_coclustering", method="dhillon", n_clusters=20),
    Feature(
        "change: add 100",
        "tantivy_change <tantivy> <new.jsonl>",
        lambda collection, _, inputs: collection.add(inputs["new.jsonl"]),
        "add DIR <new.jsonl>",
    ),
    Feature(
        "change: remove one",
        "tantivy_change <tantivy>",
        lambda collection, query, _: collection.remove(query),
        "remove DIR QUERY",
    ),
    Feature(
        "change: sync, unchanged",
        "tantivy_index <docs.jsonl>",
        lambda collection, *_: collection.sync(),
        "sync DIR",
    ),
    *map(rank, RANKERS),
    *(search(strategy, strategy=strategy) for strategy in STRATEGIES),
    *(search(ranker, ranker=ranker) for ranker in RANKERS[1:] if ranker not in EMBEDDING_RANKERS),
    *(search(grouping, grouping=grouping) for grouping in GROUPINGS[1:]),
    search("embeddings", collection="semantic_collection"),
    search("long documents", collection="long_collection"),
    search("long documents, phrase", '"{a} {b}"', collection="long_collection"),
    search("one word", "{a}"),
    search("pasted text", "{text}"),
    search("misspelt", "{typo} {b}"),
    search("phrase", '"{a} {b}"'),
    search("boolean", "({a} OR {b}) AND NOT {c}", "+({a} {b}) -{c}"),
    search("prefix", "{start}*", "{a}"),
    search("fuzzy", "{typo}~2", "{a}"),
    search("filter", "{a} package:{package}", "{a}"),
    search("range", "{a} size:>200", "{a}"),
    search("id pattern", "{a} id:{package}.*", "{a}"),
    *(
        Feature(
            f"similar{kind}",
            baseline,
            lambda collection, key, _: collection.similar(key).to_dict(),
            "similar DIR QUERY --json",
            "api/search?like=QUERY",
            "{id}",
            collection,
            "{text}",
        )
        for kind, baseline, collection in [
            ("", _GROUPS, "collection"),
            (": long documents", "tantivy_and_k_means <long_tantivy>", "long_collection"),
        ]
    ),
    Feature(
        "suggest",
        _HITS,
        lambda c, text, _: c.suggest(text),
        "",
        "api/suggest?q=QUERY",
        "{b} {start}",
    ),
    Feature("labels: the top nodes", _LABELS, lambda c, *_: c.explore(), "", "api/explore"),
    Feature("labels: overview", _LABELS, lambda c, *_: c.overview().to_dict(), "overview DIR"),
    Feature(
        "export: linkage",
        "json_dump <linkage.npy>",
        lambda collection, *_: collection.linkage(),
        "export DIR --format linkage",
    ),
    Feature("export: newick", "json_dump <linkage.npy>", None, "export DIR --format newick"),
    Feature("export: csv", _LABELS, lambda c, *_: c.overview().to_csv(), "export DIR --format csv"),
    Feature(
        "export: members",
        "json_dump <linkage.npy>",
        lambda collection, *_: list(collection.members()),
        address="api/download/cluster?format=csv",
    ),
    Feature("export: dendrogram", _LABELS, None, "plot DIR -o DIR/topics.png"),
    Feature("export: matrix", _LABELS, None, "plot DIR --kind matrix -o DIR/topics.png"),
    Feature("info", _HITS, lambda collection, *_: collection.info(), "info DIR", "api/info"),
    Feature("verify", _HITS, lambda c, _, own: c.verify(own["collection"]), "verify DIR"),
    Feature(
        "passages",
        "tantivy_hits <long_tantivy>",
        lambda collection, query, _: collection.passages(query),
        "passages DIR QUERY",
        "api/passages?q=QUERY",
        _WORDS,
        "long_collection",
    ),
    Feature(
        "map: 20 topics", _LABELS, lambda c, *_: c.overview(20).to_dict(), "overview DIR -k 20"
    ),
    Feature("map: split a topic", _LABELS, lambda c, *_: c.split_topic(c.overview().topics[0].id)),
    Feature(
        "map: trends",
        _LABELS,
        lambda collection, *_: collection.trends(date_field="date").to_dict(),
        "trends DIR --date-field date",
        "api/trends?date_field=date",
    ),
    Feature(
        "map: crosstab",
        _LABELS,
        lambda collection, *_: collection.crosstab("date"),
        "crosstab DIR date",
        "api/crosstab?field=date",
    ),
    Feature(
        "review: start and offer ten",
        _HITS,
        lambda collection, query, _: collection.review("timed", query).next(10),
        "review DIR timed -k 10 --query QUERY",
    ),
    Feature("export: a DataFrame", _LABELS, lambda collection, *_: collection.to_frame()),
    Feature("export: parquet", _LABELS, None, "export DIR -o DIR/topics.parquet"),
    Feature("export: excel", _LABELS, None, "export DIR -o DIR/topics.xlsx"),
    Feature("export: the map as a page", _LABELS, None, "overview DIR --html DIR/map.html"),
    Feature("eval: run", _EVALUATION, None, "run DIR --topics <topics.tsv>"),
    Feature(
        "eval: judgments",
        _EVALUATION,
        lambda c, _, inputs: c.evaluate(inputs["topics.tsv"], inputs["qrels.txt"]),
        f"eval DIR {_JUDGED}",
    ),
    Feature("eval: with HTML", _EVALUATION, None, f"eval DIR {_JUDGED} --report DIR/report.html"),
    Feature(
        "eval: labels",
        _LABELS,
        lambda c, *_: c.evaluate(labels="package"),
        "eval DIR --labels package",
    ),
    page("home", "?", _HITS),
    page("search", "?q=QUERY", _GROUPS, _WORDS),
    page("explore", "explore?q=QUERY", _GROUPS, _WORDS),
    page("dendrogram", "explore?view=tree&q=QUERY", _GROUPS, _WORDS),
    page("document", "document?id=QUERY", _HITS),
    page(
        "long document",
        "document?id=QUERY",
        "tantivy_hits <long_tantivy>",
        collection="long_collection",
    ),
    page("download", "api/download/results?format=csv&q=QUERY", _GROUPS, _WORDS),
]
