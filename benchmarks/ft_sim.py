"""FT-Sim's trees against the cosine's: optimal E, and ARI of MED + CISI + Cranfield in three."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks import datasets
from benchmarks.cluster_quality import agreement
from benchmarks.measuring import Figure, built
from benchmarks.stages import cluster, staged
from dendrosearch import Collection

SETTINGS = {
    "cosine": None,
    "the paper's memberships, phrases of 2 and 3": {"idf": False, "phrases": (2, 3)},
    "the paper's memberships": {"idf": False},
    **{f"{count} iterations": {"iterations": count} for count in (1, 2, 3, 5)},
    **{
        f"{count} {kind} splits": {"splits": count, "split": kind}
        for kind in ("random", "c-means")
        for count in (2, 4, 8)
    },
    "real sentences": {"sentences": True},
    **{
        f"real sentences, 4 {kind} splits": {"sentences": True, "splits": 4, "split": kind}
        for kind in ("random", "c-means")
    },
}


def figures() -> Iterator[Figure]:
    judged = {name: datasets.judged(name) for name in datasets.JUDGED[:4]}
    with ExitStack() as stack:
        collections = {name: stack.enter_context(built(own.source)) for name, own in judged.items()}
        classic3 = datasets.classic3()
        together = stack.enter_context(built(classic3))
        reuters = stack.enter_context(tempfile.TemporaryDirectory())
        Collection.build(datasets.reuters(), reuters)
        for setting, given in SETTINGS.items():
            options = (
                {"similarity": "linear"} if given is None else {"similarity": "ft-sim", **given}
            )
            errors = []
            for name, collection in collections.items():
                collection.cluster(**options)
                errors.append(collection.evaluate(*judged[name][1:]).summary["optimal_e"]["1"])
            together.cluster(**options)
            clusters = together.overview(3, cut="branches").clusters()
            run = staged(cluster, reuters, None, **options)
            ari = agreement(adjusted_rand_score, classic3, clusters)
            cost = f"Reuters {run.seconds:.1f} s and {run.peak_bytes / 1e9:.2f} GB"
            detail = f"{np.round(errors, 3)}, ARI {ari:.3f}, {cost}"
            yield Figure(f"mean E, {setting}", np.mean(errors), detail)
            if setting == "3 iterations":
                cisi = staged(cluster, collections["CISI"]._snapshot.folder.path, None, **options)
                yield Figure("  the default: E on MED", errors[0], at_most=0.518)
                yield Figure("  the default: seconds on CISI", cisi.seconds, at_most=60)
                yield Figure("  the default: GB on Reuters", run.peak_bytes / 1e9, at_most=4)
