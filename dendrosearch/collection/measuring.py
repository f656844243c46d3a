"""A collection's evaluations and experiments. Each imports what it needs, as searches do not."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from dendrosearch.collection.presets import PRESETS
from dendrosearch.collection.view import View
from dendrosearch.store.transaction import local_folder

if TYPE_CHECKING:
    from dendrosearch.eval.testbed.collection import EvaluatedCollection
    from dendrosearch.export.report import Report


class Measurable(View):
    def evaluate(self, topics: Any = None, qrels: Any = None, **options: Any) -> "Report":
        """Measure the trees and rankers against judgments, or against a field of `labels`.

        Topics, judgments and `runs` are files, PyTerrier's DataFrames, records or dicts. `options`
        are those of `EvalOptions`. The report is also a sequence of per-topic rows.
        """
        from dendrosearch.eval.evaluate import evaluate
        from dendrosearch.eval.options import EvalOptions

        chosen = EvalOptions.of(topics=topics, qrels=qrels, **options)
        return evaluate(self._subject(chosen.trees or [None]), chosen)

    def experiment(self, folder: str | os.PathLike[str], **options: Any) -> "Report":
        """Build and measure a grid of trees; `options` are those of `GridOptions`.

        Each tree is kept in `folder`, not in the collection, and is never built twice.
        """
        from dendrosearch.eval.grid.experiment import run_grid
        from dendrosearch.eval.options import GridOptions

        preset = PRESETS[self._snapshot.contents.preset]
        chosen = GridOptions.of(**{"n_components": preset.n_components} | options)
        return run_grid(self._subject([]), local_folder(folder), chosen, preset.tree)

    def compare_groupings(self, **options: Any) -> "Report":
        """Measure each way of grouping hits; `options` are those of `GroupingOptions`."""
        from dendrosearch.eval.groupings import compare_groupings
        from dendrosearch.eval.options import GroupingOptions

        return compare_groupings(self._subject([None]), GroupingOptions.of(**options))

    def _subject(self, tree_names: Iterable[str | None]) -> "EvaluatedCollection":
        from dendrosearch.eval.testbed.collection import EvaluatedCollection

        snapshot = self._snapshot
        trees = {snapshot.tree_name(name): snapshot.tree(name) for name in tree_names}
        parts = snapshot.contents.weighting, snapshot.neighborhoods, snapshot.labeller
        return EvaluatedCollection(snapshot.folder.name, snapshot.index, *parts, trees, self.info())
