"""Average linkage by nearest-neighbour chains (Müllner, arXiv:1109.2378). Ties fall as they do in SciPy."""

import numpy as np

from scoring.data import Floats, Ints
from scoring.kernels.lanes import kernel


@kernel
def to_distances(products: Floats, own: Floats, others: Floats) -> None:
    """Turn dot products into Euclidean distances, given the squared lengths of both sets of points."""
    for point in range(len(own)):
        for other in range(len(others)):
            products[point, other] = np.sqrt(
                max(others[other] - 2 * products[point, other] + own[point], 0.0)
            )


@kernel
def join_nearest(distance: Floats, merges: Floats) -> None:
    """Fill merges[k] with a leaf of each of two clusters, and their distance. Overwrites `distance`.

    The merges come in no order of height. A cluster goes by the number of its last leaf.
    """
    count = len(distance)
    clusters, chain, size = np.empty(count, np.uint64), np.empty(count + 1, np.uint64), np.ones(count)
    for leaf in range(count):
        clusters[leaf], distance[leaf, leaf] = leaf, np.inf
    length = 0
    for merge in range(count - 1):
        if not length:
            chain[0], length = clusters[0], 1
        while True:
            tip, nearest = chain[length - 1], chain[max(length - 2, 0)]
            height = distance[tip, nearest]
            for place in range(count - merge):
                if distance[tip, clusters[place]] < height:
                    nearest, height = clusters[place], distance[tip, clusters[place]]
            if length > 1 and nearest == chain[length - 2]:
                break
            chain[length], length = nearest, length + 1
        length -= 2
        gone, kept = min(tip, nearest), max(tip, nearest)
        merges[merge, 0], merges[merge, 1], merges[merge, 2] = gone, kept, height
        left = 0
        for place in range(count - merge):
            other = clusters[left] = clusters[place]
            left += other != gone
            total = size[gone] * distance[gone, other] + size[kept] * distance[kept, other]
            distance[kept, other] = distance[other, kept] = total / (size[gone] + size[kept])
        size[kept] += size[gone]


@kernel
def arrange(merges: Floats, value: Floats, order: Ints) -> None:
    """Put merges, sorted by height, into SciPy's form, and fill `order` with the leaves from left to right.

    At each fork the branch with the higher mean `value` comes first.
    """
    count = len(value)
    above, size = np.zeros(2 * count - 1, np.int64), np.ones(2 * count - 1)
    total, start = np.zeros(2 * count - 1), np.zeros(2 * count - 1)
    for leaf in range(count):
        total[leaf] = value[leaf]
    for node in range(count, 2 * count - 1):
        merge = merges[node - count]
        for side in range(2):
            leaf = top = int(merge[side])
            while above[top]:
                top = above[top]
            above[leaf] = above[top] = node
            merge[side] = top
        left, right = int(min(merge[0], merge[1])), int(max(merge[0], merge[1]))
        if total[left] / size[left] < total[right] / size[right]:
            left, right = right, left
        total[node], size[node] = total[left] + total[right], size[left] + size[right]
        merge[0], merge[1], merge[3] = left, right, size[node]
    for node in range(2 * count - 2, count - 1, -1):
        left, right = int(merges[node - count, 0]), int(merges[node - count, 1])
        start[left], start[right] = start[node], start[node] + size[left]
    for leaf in range(count):
        order[int(start[leaf])] = leaf
