"""Fuzzy c-means (Bezdek 1981): each point belongs to every cluster, by degrees that sum to 1."""

from typing import NamedTuple

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.blocks import Matrix
from dendrosearch.base.errors import InputError, check_count, counted
from dendrosearch.clustering.graph.points import squared_norms
from dendrosearch.clustering.graph.scorers import serial_blas

MOST_ROUNDS, TOLERANCE = 300, 1e-4  # of any one membership's change
USUAL_FUZZINESS = 2.0
_SOFTNESS = 0.5  # of the fuzziness at which clusters would begin to melt together


class FuzzyClusters(NamedTuple):
    memberships: Array  # points by clusters
    centres: Array
    fuzziness: float


def c_means(
    points: Matrix, count: int, fuzziness: float | None = None, seed: int = 0
) -> FuzzyClusters:
    """Run fuzzy c-means from k-means' centres, which also show how much fuzziness will do."""
    from sklearn.cluster import KMeans

    check_count("number of clusters", count)
    if count > points.shape[0]:
        raise InputError(f"Cannot make {count:,} clusters of {counted(points.shape[0], 'row')}.")
    if fuzziness is not None and not 1 < fuzziness < np.inf:
        raise InputError(f"The fuzziness must be above 1, not {fuzziness!r}.")
    with serial_blas():
        centres = KMeans(count, n_init=3, random_state=seed).fit(points).cluster_centers_
        norms = squared_norms(points)
        fuzziness = fuzziness or _bearable_fuzziness(points, norms, centres)
        degrees = memberships_in(centres, points, fuzziness, norms)
        for _ in range(MOST_ROUNDS):
            weights = degrees**fuzziness
            centres = (points.T @ weights / np.maximum(weights.sum(axis=0), 1e-300)).T
            before, degrees = degrees, memberships_in(centres, points, fuzziness, norms)
            if np.abs(degrees - before).max() < TOLERANCE:
                break
    return FuzzyClusters(degrees, centres, fuzziness)


def memberships_in(centres: Array, points: Matrix, fuzziness: float, norms: Array) -> Array:
    from scipy.special import softmax

    degrees: Array = softmax(np.log(_distances(centres, points, norms)) / (1 - fuzziness), axis=1)
    return degrees


def _distances(centres: Array, points: Matrix, norms: Array) -> Array:
    """Return the squared distance of each point from each centre, which is never quite 0."""
    distances: Array = norms[:, None] - 2 * (points @ centres.T) + squared_norms(centres)
    return distances.clip(1e-100)


def _bearable_fuzziness(points: Matrix, norms: Array, centres: Array) -> float:
    """Choose a fuzziness that keeps the clusters apart.

    In many dimensions all distances are alike, and the usual 2 gives every point equal degrees.
    Centres fall onto their mean from m = 1 / (1 - 2λ), where λ is the share of the points' variance
    that lies along the line between them. The weakest such line decides.
    """
    mean = np.asarray(points.mean(axis=0)).reshape(1, -1)
    spreads, lines = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)[1:]
    lines = lines[spreads > 1e-9 * spreads[0]]
    radii = np.sqrt(_distances(mean, points, norms).clip(1e-12))
    along = (points @ lines.T - mean @ lines.T) / radii
    share = np.linalg.eigvalsh(along.T @ along / len(along)).min(initial=0.5)
    if share >= 0.5:
        return USUAL_FUZZINESS
    return float(np.clip(1 + _SOFTNESS * (1 / (1 - 2 * share) - 1), 1.001, USUAL_FUZZINESS))
