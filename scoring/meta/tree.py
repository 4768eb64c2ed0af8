"""Average-linkage clustering, and a cut that outliers cannot spoil."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from scoring.data import Floats, Ints


@dataclass(frozen=True, eq=False)
class Tree:
    linkage: Floats
    """In SciPy's form; it has no rows for a single leaf."""
    order: Ints
    """The leaves from left to right."""


@dataclass(frozen=True, eq=False)
class Cut:
    labels: Ints
    """Each leaf's group, counted from 0."""
    least: int
    """A smaller cluster counts as outliers."""
    joined: int = 0
    """How many outliers were joined to a group."""


def distances(points: Floats) -> Floats:
    """Euclidean distances between rows. Exact for midranks, whose sums of products need no rounding."""
    squared = points @ points.T
    lengths = squared.diagonal().copy()
    squared *= -2
    squared += lengths
    squared += lengths[:, None]
    return np.sqrt(np.maximum(squared, 0, out=squared), out=squared)


def grow_tree(distance: Floats, value: Floats) -> Tree:
    """At each fork the branch with the higher mean `value` comes first."""
    if len(value) < 2:
        return Tree(np.empty((0, 4)), np.arange(len(value)))
    merges = linkage(squareform(distance, checks=False), "average")
    totals, sizes = value.tolist(), _sizes(merges)
    forks = merges[:, :2].astype(int).tolist()
    for fork in forks:
        left, right = fork
        if totals[left] / sizes[left] < totals[right] / sizes[right]:
            fork.reverse()
        totals.append(totals[left] + totals[right])
    merges[:, :2] = forks
    return Tree(merges, leaves_list(merges).astype(np.int64))


def cut_tree(tree: Tree, distance: Floats, groups: int) -> Cut:
    """Cut until `groups` clusters are large, and join each smaller one to the nearest of them.

    If no depth gives that many, the plain cut stands. Identical leaves are never parted.
    """
    count, sizes = len(tree.order), _sizes(tree.linkage)
    least = -(-count // max(10, 2 * groups))
    start = {2 * count - 2: 0}  # each cluster of the present cut, and where its leaves start in the order
    plain, large = dict(start), 1
    for node in range(2 * count - 2, count - 1, -1):
        left, right, height, _ = tree.linkage[node - count]
        if large == groups or height == 0:
            break
        left, right = int(left), int(right)
        start[left] = start.pop(node)
        start[right] = start[left] + sizes[left]
        large += (sizes[left] >= least) + (sizes[right] >= least) - (sizes[node] >= least)
        if len(start) <= groups:
            plain = dict(start)

    cut = start if large == groups else plain
    clusters = [tree.order[first : first + sizes[node]] for node, first in cut.items()]
    cores = [leaves for leaves in clusters if len(leaves) >= least or cut is plain]
    labels = np.full(count, -1)
    for label, leaves in enumerate(cores):
        labels[leaves] = label
    joined = int((labels < 0).sum())
    for leaves in clusters:
        if labels[leaves[0]] < 0:
            reach = distance[leaves].mean(axis=0)
            labels[leaves] = np.argmin([reach[core].mean() for core in cores])
    return Cut(labels, least, joined)


def _sizes(merges: Floats) -> list[int]:
    return [1] * (len(merges) + 1) + merges[:, 3].astype(int).tolist()
