"""Weighted case-control pairs, counted in one sweep from the lowest score up.

With the window's times numbered from 0, a row is a case from time `CASE_FROM` on (the number of times, if
it never is), and a control before time `CONTROL_UNTIL`. Rows with the same `STEP` share a censoring weight.
`order[model]` sorts the rows by score, and `tied[model, k]` says that the kth has the same score as the next.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.data import Flags, Floats, Ints
from scoring.kernels.lanes import LANES, align_stack, kernel, lane_sum, load, ratio, spread, store

CASE_FROM, CONTROL_UNTIL, STEP, IS_EVENT = range(4)


@kernel
def weigh(
    counts: NDArray[np.uint8],
    by_time: NDArray[np.uint32],
    roles: NDArray[np.int32],
    quadrature: Floats,
    bins: Floats,
    weights: Floats,
    worth: Floats,
    usable: Floats,
) -> None:
    """Work out what all models share in each block of resamples, one resample to a lane.

    weights[block, step] is 1 / G. worth[block, k] adds up q(t) / (weighted cases × controls at t) over the
    first k times. usable[block] is 1 if every time has a case and a control, else 0.
    """
    times = len(quadrature)
    zero = spread(0.0)
    for block in range(len(counts)):
        first_row = block * len(roles)
        for index in range(2 * (times + 1)):  # cases at even places, controls at odd ones
            store(bins, index, zero)
        rows = zero
        for row in range(len(roles)):
            count = load(counts, first_row + row)
            rows += count
            index = 2 * roles[row, CONTROL_UNTIL] + 1
            store(bins, index, load(bins, index) + count)

        # Kaplan-Meier's product over a run of censorings telescopes to (at risk after) / (at risk before).
        at_risk = after_last_event = rows
        weight = spread(1.0)
        step = -1
        for place in range(len(by_time)):
            row = by_time[place]
            count = load(counts, first_row + row)
            if roles[row, IS_EVENT]:
                if roles[row, STEP] != step:
                    step = roles[row, STEP]
                    weight *= ratio(after_last_event, at_risk)
                    store(weights, block * weights.shape[1] + step, weight)
                index = 2 * roles[row, CASE_FROM]
                store(bins, index, load(bins, index) + count * weight)
                after_last_event = at_risk - count
            at_risk -= count

        cases, controls, total, has_pairs = zero, rows, zero, spread(1.0)
        for time in range(times):
            cases += load(bins, 2 * time)
            controls -= load(bins, 2 * time + 1)
            pairs = cases * controls
            has_pairs *= ratio(pairs, pairs)
            total += ratio(spread(quadrature[time]), pairs)
            store(worth, block * (times + 1) + time + 1, total)
        store(usable, block, has_pairs)


@kernel
def sweep(
    counts: NDArray[np.uint8],
    order: NDArray[np.uint32],
    tied: Flags,
    roles: NDArray[np.int32],
    weights: Floats,
    worth: Floats,
    tree: Floats,
    iauc: Floats,
) -> None:
    """Add to the zeroed iauc[block, model], one resample to a lane.

    A case from time a that outscores a control until time b > a earns worth[b] − worth[a]. A Fenwick tree
    over b holds the controls passed so far, as their number and their summed worth[b], so a case collects
    from all of them at once. Those who outlast the window, often most, are simply counted.
    """
    align_stack()
    times = worth.shape[1] - 1
    zero = spread(0.0)
    # One model's blocks run in a row: they take the same branches, which the processor then learns.
    for job in range(len(order) * len(counts)):
        model, block = np.uint64(job // len(counts)), job % len(counts)
        first_row, first_step, first_time = block * len(roles), block * weights.shape[1], block * (times + 1)
        result = block * len(order) + job // len(counts)
        for index in range(2 * times):
            store(tree, index, zero)
        total = outlasting = zero
        start = 0
        while start < len(roles):
            end = start + 1
            while tied[model, np.uint64(end - 1)]:
                end += 1
            # Tied cases collect half before their group's controls join, and half after.
            share = 1.0 if end == start + 1 else 0.5
            for turn in range(1 if end == start + 1 else 2):
                for place in range(start, end):
                    row = order[model, np.uint64(place)]
                    case_from = roles[row, CASE_FROM]
                    if case_from < times:
                        number, summed = outlasting, outlasting * load(worth, first_time + times)
                        node = times - 1 - case_from
                        while node > 0:
                            number += load(tree, 2 * node)
                            summed += load(tree, 2 * node + 1)
                            node &= node - 1
                        weight = load(counts, first_row + row) * load(weights, first_step + roles[row, STEP])
                        earned = summed - number * load(worth, first_time + case_from)
                        total += weight * earned * spread(share)
                    if place & 255 == 255:  # one long sum would drift into the twelfth decimal
                        store(iauc, result, load(iauc, result) + total)
                        total = zero
                for place in range(start, start if turn else end):
                    row = order[model, np.uint64(place)]
                    until = roles[row, CONTROL_UNTIL]
                    number = load(counts, first_row + row)
                    if until == times:
                        outlasting += number
                    elif until > 0:
                        summed = number * load(worth, first_time + until)
                        node = times - until
                        while node < times:
                            store(tree, 2 * node, load(tree, 2 * node) + number)
                            store(tree, 2 * node + 1, load(tree, 2 * node + 1) + summed)
                            node += node & -node
            start = end
        store(iauc, result, load(iauc, result) + total)


@kernel
def _before(masks: Floats, lane: int) -> Any:
    """masks[0, k] is 1 in the first k lanes, and masks[1, k] in the others."""
    return load(masks, min(max(lane, 0), LANES))


@kernel
def _from(masks: Floats, lane: int) -> Any:
    return load(masks, LANES + 1 + min(max(lane, 0), LANES))


@kernel
def sweep_times(
    shuffles: NDArray[np.uint32],
    order: NDArray[np.uint32],
    tied: Flags,
    roles: NDArray[np.int32],
    row_weights: Floats,
    first_time: int,
    masks: Floats,
    wins: Floats,
) -> None:
    """Fill wins[shuffle, model] with the weighted pairs that the case wins, one time to a lane."""
    zero = spread(0.0)
    for model in range(len(order)):
        for shuffle in range(len(shuffles)):
            total = cases = controls = controls_below = zero
            for place in range(order.shape[1]):
                row = shuffles[shuffle, order[model, place]]
                controls += _before(masks, roles[row, CONTROL_UNTIL] - first_time)
                cases += _from(masks, roles[row, CASE_FROM] - first_time) * spread(row_weights[row])
                if not tied[model, place]:
                    total += cases * (controls_below + controls)
                    cases, controls_below = zero, controls
            store(wins, shuffle * len(order) + model, total * spread(0.5))


@kernel
def sweep_runs(
    shuffles: NDArray[np.uint32],
    runs: NDArray[np.uint32],
    chosen: NDArray[np.uint32],
    bounds: Ints,
    roles: NDArray[np.int32],
    row_weights: Floats,
    first_time: int,
    masks: Floats,
    worth: Floats,
    below: Floats,
    iauc: Floats,
) -> None:
    """Add to iauc[shuffle, model], for scores that rise along the rows. One time to a lane; see `TiedRuns`.

    A pair at each time earns `worth`. One sweep without ties notes the cases, controls and earnings `below`
    each row, from which the change that a run of ties makes is read at once.
    """
    zero, changes, untied = spread(0.0), np.empty(len(runs)), np.zeros(len(roles) + 1)
    for shuffle in range(len(shuffles)):
        cases = controls = wins = zero
        for place in range(len(roles)):
            row = shuffles[shuffle, place]
            case = _from(masks, roles[row, CASE_FROM] - first_time) * spread(row_weights[row])
            wins += case * controls
            cases += case
            controls += _before(masks, roles[row, CONTROL_UNTIL] - first_time)
            store(below, 2 * place + 2, cases)
            store(below, 2 * place + 3, controls)
            untied[place + 1] = lane_sum(wins * load(worth, 0))
        for run in range(len(runs)):
            start, end = runs[run, 0], runs[run, 1]
            cases = load(below, 2 * end) - load(below, 2 * start)
            wins = cases * (load(below, 2 * start + 1) + load(below, 2 * end + 1))
            changes[run] = lane_sum(wins * load(worth, 0)) / 2 - (untied[end] - untied[start])
        for model in range(len(bounds) - 1):
            change = 0.0
            for run in chosen[bounds[model] : bounds[model + 1]]:
                change += changes[run]
            iauc[shuffle, model] += untied[-1] + change
