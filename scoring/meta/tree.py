"""Average-linkage clustering, and a cut that outliers cannot spoil."""

from dataclasses import dataclass

import numpy as np

from scoring.data import Floats, Ints
from scoring.kernels.linkage import arrange, join_nearest, to_distances
from scoring.threads import one_thread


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


def _distances(points: Floats, others: Floats) -> Floats:
    """Euclidean distances between rows. Exact for midranks, whose sums of products need no rounding."""
    with one_thread():
        products = points @ others.T
    to_distances(products, *(np.einsum("ij,ij->i", side, side) for side in (points, others)))
    return products


def grow_tree(points: Floats, value: Floats) -> Tree:
    """Cluster the rows of `points`. At each fork the branch with the higher mean `value` comes first."""
    merges, order = np.zeros((len(value) - 1, 4)), np.empty(len(value), np.int64)
    join_nearest(_distances(points, points), merges)
    merges = merges[merges[:, 2].argsort(kind="stable")]
    arrange(merges, value, order)
    return Tree(merges, order)


def cut_tree(tree: Tree, points: Floats, groups: int) -> Cut:
    """Cut until `groups` clusters are large, and join each smaller one to the nearest of them.

    If no depth gives that many, the plain cut stands. Identical leaves are never parted.
    """
    count = len(tree.order)
    sizes = [1] * count + tree.linkage[:, 3].astype(int).tolist()
    least = -(-count // max(10, 2 * groups))
    start = {2 * count - 2: 0}  # each cluster of the present cut, and where its leaves start in the order
    plain, large = dict(start), 1
    for node in range(2 * count - 2, count - 1, -1):
        left, right, height, _ = tree.linkage[node - count].tolist()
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
    outliers = [leaves for leaves in clusters if labels[leaves[0]] < 0]
    if not outliers:
        return Cut(labels, least)
    joined, counts = np.concatenate(outliers), [len(leaves) for leaves in outliers]
    distance = _distances(points[joined], points)
    to_cores = np.array([distance[:, core].mean(axis=1) for core in cores])
    labels[joined] = (
        np.add.reduceat(to_cores, np.cumsum(counts) - counts, axis=1).argmin(axis=0).repeat(counts)
    )
    return Cut(labels, least, len(joined))
