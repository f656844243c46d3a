"""Testing an experiment's trees against each other, as table 5.8 of Wang's thesis does."""

from collections.abc import Iterator
from typing import Any

from dendrosearch.base.errors import counted
from dendrosearch.eval.measures.comparisons import PlannedTest, compare
from dendrosearch.eval.report.evaluation import significance
from dendrosearch.eval.report.experiment import AXES
from dendrosearch.eval.systems import E_MEASURES, Scores
from dendrosearch.export.report import Report

MOST_SHOWN = 30  # pairs, in a table that is not folded away


def add_differences(report: Report, scores: Scores, usual_linkage: str) -> None:
    """Test the optimal E of the report's trees. The tests of each β are a family."""
    pairs = list(_pairs(report.rows, usual_linkage))
    families = [compare((PlannedTest(*pair, e) for pair in pairs), scores) for e in E_MEASURES]
    tests = [test for own in zip(*families) for test in own]
    report.summary["tests"] = [test.to_dict() for test in tests]
    if not pairs:
        return
    section = significance(tests, f"the {counted(len(pairs), 'test')} of each β")
    rule = "Each tree is tested against those that have the baseline in one of its settings. "
    is_long = len(pairs) > MOST_SHOWN
    report.sections.append(
        section._replace(explanation=rule + section.explanation, is_detail=is_long)
    )
    best = min(report.rows, key=lambda row: row["E1"])
    verdicts = [test.verdict for test in tests if test.measure == "E1"]
    report.findings.append(
        f"The lowest optimal E at β = 1 is {best['E1']:.3f}, in the tree {best['name']}. In "
        f"{counted(len(pairs), 'test')} of a tree against a baseline, it is significantly better "
        f"in {verdicts.count('better')} and worse in {verdicts.count('worse')}."
        + " The HTML and JSON reports list each test."
        * is_long
    )


def _pairs(rows: list[dict[str, Any]], usual_linkage: str) -> Iterator[tuple[str, str]]:
    """Pair each tree with each that differs only by having one setting at its baseline.

    That is the first value given, or the usual linkage. A flat method meets the plainest tree.
    """
    names = {tuple(row[axis] for axis in AXES): row["name"] for row in rows}
    trees = [own for own in names if all(own)] or list(names)
    plainest = next((own for own in trees if own[-1] == usual_linkage), trees[0])
    for own, name in names.items():
        rivals = [(*own[:at], value, *own[at + 1 :]) for at, value in enumerate(plainest)]
        for rival in rivals if own in trees else [plainest]:
            if rival != own and rival in names:
                yield name, names[rival]
