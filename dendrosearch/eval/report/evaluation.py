"""The tables and plots of an evaluation's report."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.eval.measures.class_agreement import Labels
from dendrosearch.eval.measures.cluster_hypothesis import COSINE_EDGES, HypothesisScores
from dendrosearch.eval.measures.comparisons import Comparison, p_text
from dendrosearch.eval.measures.e_measure import BETAS
from dendrosearch.eval.systems import BOUNDS, E_MEASURES, SIZE_MEASURES, Scores, Systems
from dendrosearch.eval.testbed.consistency import JudgedTopic
from dendrosearch.export.report import HIGHEST, LOWEST, Section

BETA_HEADERS = [f"E, β = {beta}" for beta in BETAS]
MOST_PAIRS = 21  # of trees, in a table that is always shown
_MEANINGS = {
    "overlap": "of relevant and other pairs' cosines; 0 is best",
    "NN@5": "share of the five nearest that are relevant",
    "NN@5-distinct": "the same without a document's exact duplicates",
    "nMRD": "nearness along paths of neighbours; 1 is best",
}


def mean_and_deviation(values: Array) -> tuple[float | None, float | None]:
    """The mean and the sample standard deviation over the topics that have a value."""
    known = values[~np.isnan(values)]
    mean = float(known.mean()) if len(known) else None
    return mean, float(known.std(ddof=1)) if len(known) > 1 else None


def spread(values: Array) -> str:
    mean, deviation = mean_and_deviation(values)
    return figure(mean) + ("" if deviation is None else f" ± {deviation:.3f}")


def figure(value: float | None, digits: int = 3) -> str:
    return "–" if value is None or value != value else f"{value:z,.{digits}f}"


def chart(kind: str, *arguments: Any) -> Callable[[], Any]:
    """Defer a plot, so that it is drawn, and Matplotlib imported, only if a page shows it."""

    def draw() -> Any:
        from dendrosearch.export import charts

        return getattr(charts, kind)(*arguments)

    return draw


def judged(
    systems: Systems,
    scores: Scores,
    comparisons: list[Comparison],
    tested: HypothesisScores,
    topics: list[JudgedTopic],
) -> Iterator[Section]:
    with_e = [name for name, own in scores.items() if "E1" in own]
    bounds = [name for name in with_e if name.partition(":")[0] in BOUNDS]
    searches = [name for name in with_e if name not in bounds]
    baseline = systems.baseline
    yield _e_table(
        "Upper bounds, chosen with the judgments",
        "The lowest E of any set that each system could return, which takes the judgments to find. "
        "best-node is a stored tree's, and random-tree that of the same tree with its leaves "
        f"shuffled. reclustered is a new tree of the top {systems.options['depth']} hits. "
        "best-cutoff is the top of a ranking, with at least as many hits as a node must have. "
        "Lower is better; each cell is a mean ± standard deviation over topics.",
        {name: scores[name] for name in bounds},
    )._replace(marks=_marks(comparisons, bounds, E_MEASURES))
    yield _e_table(
        "Search results, without the judgments",
        "The E of the best cluster that each strategy really returns, and of the union of its "
        "several clusters, beside the top of a flat ranking.",
        {name: scores[name] for name in searches},
    )._replace(marks=_marks(comparisons, searches, E_MEASURES))
    names, measures = list(systems.rankings), systems.measures.names
    shown = systems.leading_names[0]
    rival = baseline if shown != baseline else next((own for own in names if own != shown), None)
    label = f"Average precision of {shown} less that of {rival}"
    yield Section(
        "Rankings",
        "As trec_eval measures them; higher is better."
        + " The default ranker draws on the clusters." * (systems.options["topics"] is not None),
        ["Ranking", "MAP", *measures[1:]],
        [[name, *map(spread, scores[name].values())] for name in names],
        plot=chart("gains", scores[shown]["AP"] - scores[rival]["AP"], label) if rival else None,
        best=[HIGHEST] * len(measures),
        marks=_marks(comparisons, names, measures),
    )
    if comparisons:
        yield significance(comparisons)
    yield _hypothesis(tested)
    yield _each_topic(systems, scores, topics)


def _marks(
    comparisons: list[Comparison], names: list[str], measures: Sequence[str]
) -> dict[tuple[int, int], list[str]]:
    """For the cells of a table of systems by measures, the systems that each is better than."""
    marks: dict[tuple[int, int], list[str]] = {}
    for each in comparisons:
        winner, loser = (each.first, each.second)[:: 1 if each.verdict == "better" else -1]
        if each.test.is_significant and {winner, loser} <= set(names) and each.measure in measures:
            cell = names.index(winner), 1 + measures.index(each.measure)
            marks.setdefault(cell, []).append(loser)
    return marks


def _each_topic(systems: Systems, scores: Scores, topics: list[JudgedTopic]) -> Section:
    tree, ranking = next(iter(systems.collection.trees)), systems.leading[0]
    columns = {
        "Best node's E": scores[f"best-node:{tree}"]["E1"],
        "Random tree's": scores[f"random-tree:{tree}"]["E1"],
        "Cluster search's": scores[systems.strategy_name("optimal", ranking, tree)]["E1"],
        f"Flat {systems.baseline}'s": scores[systems.flat_name(systems.baseline)]["E1"],
        "AP": scores[systems.leading_names[0]]["AP"],
    }
    rows, sizes = [], scores[f"best-node:{tree}"]["size1"]
    for at, topic in enumerate(topics):
        words = topic.words if len(topic.words) <= 30 else f"{topic.words[:29]}…"
        figures = (figure(values[at]) for values in columns.values())
        rows.append([topic.id, words, f"{len(topic.relevant):,}", figure(sizes[at], 0), *figures])
    return Section(
        "Each topic",
        f"At β = 1, for the tree {tree!r} and the ranking {ranking!r}. JSON and CSV have the rest.",
        ["Topic", "Words", "Relevant", "Node's size", *columns],
        rows,
        names=2,
        is_detail=True,
    )


def agreement(cuts: Sequence[dict[str, Any]], labels: Labels) -> Section:
    rows = [
        [c["tree"], c["cut"], f"{c['clusters']:,}", figure(c["ARI"]), figure(c["NMI"])]
        for c in cuts
    ]
    return Section(
        "Agreement with the labels",
        f"Of each cut with the {labels.n_classes:,} known classes. 1 is the best, and "
        "the ARI of chance is 0.",
        ["Tree", "Cut", "Clusters", "ARI", "NMI"],
        rows,
        names=2,
        best=[None, HIGHEST, HIGHEST],
    )


def cophenetic(pairs: Sequence[dict[str, Any]]) -> Section:
    return Section(
        "Agreement between trees",
        "The correlation of the heights at which two trees join each pair of documents.",
        ["Tree", "With", "Cophenetic correlation"],
        [[pair["first"], pair["second"], figure(pair["correlation"])] for pair in pairs],
        names=2,
        is_detail=len(pairs) > MOST_PAIRS,
    )


def _e_table(title: str, explanation: str, scores: Scores) -> Section:
    rows = []
    for name, own in scores.items():
        sizes = " / ".join(figure(own[size].mean(), 1) for size in SIZE_MEASURES)
        rows.append([name, *(spread(own[measure]) for measure in E_MEASURES), sizes])
    values = {name: own["E1"] for name, own in scores.items()}
    plot = chart("spreads", values, "E at β = 1 of each topic, and the mean")
    header = ["System", *BETA_HEADERS, "Mean sizes"]
    return Section(title, explanation, header, rows, plot=plot, best=[LOWEST] * len(BETAS))


def significance(comparisons: list[Comparison], family: str = "") -> Section:
    rows = []
    for each in comparisons:
        test = each.test
        figures = f"{test.difference:+z.3f} ± {test.margin:.3f}", figure(test.t, 2)
        p_values = map(p_text, (test.p, test.randomisation_p, test.corrected_p))
        rows.append([each.first, each.second, each.measure, *figures, *p_values, each.verdict])
    return Section(
        "Significance",
        "Paired two-tailed t-tests, with each difference's own 95% interval, and the p of a "
        "randomisation test beside each. Verdicts follow Holm's correction of the t-tests' p "
        f"for {family or f'all {len(comparisons)} tests'}. E1 is E at β = 1.",
        ["System", "Against", "Measure", "Difference", "t", "p", "Rand. p", "Holm's p", "Verdict"],
        rows,
        names=3,
    )


def _hypothesis(tested: HypothesisScores) -> Section:
    rows = [[name, _MEANINGS[name], spread(values)] for name, values in tested.values.items()]
    rows.append(["density", "share of the term matrix that is filled", figure(tested.density, 4)])
    count = max(np.count_nonzero(~np.isnan(values)) for values in tested.values.values())
    shares = tested.histograms / np.maximum(tested.histograms.sum(axis=1, keepdims=True), 1)
    named = dict(zip(["two relevant documents", "a relevant one and another"], shares))
    return Section(
        "Tests of the cluster hypothesis",
        "Whether relevant documents resemble each other, whatever the tree. They apply to topics "
        f"with two or more relevant documents, and were made on {count:,}.",
        ["Test", "Meaning", "Value"],
        rows,
        names=2,
        plot=chart("distributions", named, COSINE_EDGES, "cosine") if shares.any() else None,
    )
