"""Choosing the systems to test against each other, and putting each outcome in words."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

from dendrosearch.base.errors import InputError, check_choice
from dendrosearch.base.options import as_list
from dendrosearch.eval.measures.rankings import RANKING_MEASURES
from dendrosearch.eval.measures.significance import PairedTest, paired_tests
from dendrosearch.eval.systems import BASELINE, E_MEASURES, UNION, Scores, Systems, ranking_name
from dendrosearch.eval.testbed.consistency import JudgedTopic
from dendrosearch.retrieval.options import RANKERS, STRATEGIES

_MAIN = ("optimal", f"optimal{UNION}")


class Question(NamedTuple):
    text: str = ""
    evidence: str = ""  # with a {} for each of the two means


class PlannedTest(NamedTuple):
    first: str
    second: str
    measure: str
    question: Question = Question()  # that this test answers, if it is one of the main ones
    topics: Any = slice(None)  # on which it is made


class Comparison(NamedTuple):
    first: str
    second: str
    measure: str
    question: Question
    means: tuple[float, float]
    test: PairedTest

    @property
    def verdict(self) -> str:
        """Whether the first system is better, worse or not significantly different."""
        if not self.test.is_significant:
            return "not significant"
        return "better" if self._is_ahead else "worse"

    @property
    def _is_ahead(self) -> bool:
        return (-1 if self.measure in E_MEASURES else 1) * self.test.difference > 0

    @property
    def finding(self) -> str:
        if self.test.is_significant:
            answer = "Yes" if self._is_ahead else "No, it is significantly worse"
        else:
            answer = (
                "Not significantly" if self._is_ahead else "No, but it is not significantly worse"
            )
        evidence = self.question.evidence.format(*(f"{mean:.3f}" for mean in self.means))
        p = p_text(self.test.corrected_p, "= ")
        return f"{self.question.text} {answer}: {evidence} (corrected p {p})."

    def to_dict(self) -> dict[str, Any]:
        names = {"first": self.first, "second": self.second, "measure": self.measure}
        return names | self.test._asdict() | {"verdict": self.verdict}


def p_text(p: float, equals: str = "") -> str:
    return "< 0.001" if p < 0.001 else f"{equals}{p:.3f}"


def compare_systems(
    systems: Systems, scores: Scores, topics: list[JudgedTopic]
) -> list[Comparison]:
    asked = systems.options["compare"]
    return compare(_asked(systems, scores) if asked else _usual(systems, topics), scores)


def compare(tests: Iterable[PlannedTest], scores: Scores) -> list[Comparison]:
    """Make some tests as one family."""
    distinct: dict[tuple[str, str, str], PlannedTest] = {}
    for planned in tests:
        distinct.setdefault(planned[:3], planned)
    plan = list(distinct.values())
    samples = [
        (scores[p.first][p.measure][p.topics], scores[p.second][p.measure][p.topics]) for p in plan
    ]
    return [
        Comparison(*planned[:4], (float(first.mean()), float(second.mean())), test)
        for planned, (first, second), test in zip(plan, samples, paired_tests(samples))
    ]


def _asked(systems: Systems, scores: Scores) -> Iterator[PlannedTest]:
    for first, second in as_list(systems.options["compare"]):
        for name in (first, second):
            check_choice("system", name, scores)
        shared = scores[first].keys() & scores[second].keys()
        if not shared:
            raise InputError(f"{first} and {second} have no measure in common.")
        for measure in (*E_MEASURES, *systems.measures.names):
            if measure in shared:
                question = Question(f"Does {first} beat {second}?", measure + " is {} against {}")
                is_main = measure in ("E1", "AP")
                yield PlannedTest(first, second, measure, question if is_main else Question())


def _usual(systems: Systems, topics: list[JudgedTopic]) -> Iterator[PlannedTest]:
    first, *others = trees = list(systems.collection.trees)
    for tree in trees:
        yield _of_holding(topics, f"best-node:{tree}", f"random-tree:{tree}", Question(
            f"Does the tree{f' {tree!r}' if others else ''} hold relevant documents together?",
            "its best node has an E of {}, where lower is better, and a random tree's has {}",
        ))  # fmt: skip
        yield from _of_tree(systems, tree, f", with the tree {tree!r}," if others else "")
    for other in others:
        yield _of_holding(topics, f"best-node:{other}", f"best-node:{first}", Question(
            f"Does the tree {other!r} hold relevant documents together better than {first!r}?",
            "the E of their best nodes is {} against {}",
        ))  # fmt: skip


def _of_holding(topics: list[JudgedTopic], first: str, second: str, asked: Question) -> PlannedTest:
    """Plan a test of how two trees hold documents together, which one document cannot show."""
    several = [at for at, topic in enumerate(topics) if len(topic.findable) > 1]
    if not 1 < len(several) < len(topics):
        return PlannedTest(first, second, "E1", asked)
    which = f"on the {len(several):,} topics with two or more relevant documents, "
    return PlannedTest(first, second, "E1", Question(asked.text, which + asked.evidence), several)


def _called(ranking: str) -> str:
    return f"the {ranking} ranking" if ranking in RANKERS else f"the run {ranking!r}"


def _of_tree(systems: Systems, tree: str, where: str) -> Iterator[PlannedTest]:
    best, top = f"best-node:{tree}", f"top {systems.options['cutoff']}"
    names = {ranker: ranking_name(systems.collection, ranker, tree) for ranker in systems.leading}
    baseline = systems.baseline
    plain = "plain BM25" if baseline == BASELINE else _called(baseline)
    for ranking in names.values():
        yield PlannedTest(best, f"best-cutoff:{ranking}", "E1")
        yield PlannedTest(f"reclustered:{ranking}", f"best-cutoff:{ranking}", "E1")
    for (ranker, ranking), strategy in product(names.items(), [*STRATEGIES, *_MAIN[1:]]):
        what = "the union of the best clusters" if UNION in strategy else "cluster search"
        # The default ranker draws on the clusters too, so its top is not a search without them.
        for rival in [baseline, ranking] if ranker == "default" else [ranking]:
            question = Question(
                f"Does {what} on {_called(ranker)}{where} beat the {top} of "
                + ("that ranking?" if rival == ranking else f"{plain}?"),
                "E, where lower is better, is {} against {}",
            )
            pair = systems.strategy_name(strategy, ranker, tree), systems.flat_name(rival)
            yield PlannedTest(*pair, "E1", question if strategy in _MAIN else Question())
    for ranker, ranking in names.items():
        whose = _called(ranker) + where * (ranking != ranker)
        question = Question(f"Does {whose} beat {plain}?", "MAP is {} against {}")
        if ranking != baseline:
            yield PlannedTest(ranking, baseline, "AP", question)
            for measure in ("nDCG@10", *systems.measures.names[len(RANKING_MEASURES) :]):
                yield PlannedTest(ranking, baseline, measure)
