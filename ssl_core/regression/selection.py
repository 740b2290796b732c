"""Find the rows on which a committee agrees best, without asking its slow members about most rows."""

from collections.abc import Sequence

import numpy as np

from ssl_core.loop import Model
from ssl_core.models.adapter import UserModel
from ssl_core.models.trees.forests import Forest
from ssl_core.utils.arrays import Array
from ssl_core.utils.parallel import map_rows, thread_map

FIRST_BATCH = 256


def narrowest_rows(members: Sequence[Model], X: Array, pool: Array, k: int) -> tuple[Array, Array, Array]:
    """The `k` rows of `pool` whose predictions span the least range, with ties going to the earlier row.

    The quick members' range is a lower bound on the whole committee's. Rows are put to the slow members in the
    order of that bound, until it exceeds the k-th least range so far, so the choice is exact.

    Returns the rows, their mean predictions and their ranges.
    """
    slow = [index for index, member in enumerate(members) if _is_slow(member)]
    quick = [index for index in range(len(members)) if index not in slow]
    answers = np.empty((len(members), len(pool)))

    def ask(asked: list[int], places: Array) -> None:
        def answer(rows: Array) -> Array:
            block = X.take(rows, axis=0)
            return np.column_stack(thread_map(lambda index: members[index].predict(block), asked))

        if asked:
            answers[np.array(asked)[:, None], places] = map_rows(answer, pool[places]).T

    waiting = np.arange(len(pool))
    ask(quick, waiting)
    bounds = np.ptp(answers[quick], axis=0) if quick else np.zeros(len(pool))
    best, ranges, batch = waiting[:0], bounds[:0], max(2 * k, FIRST_BATCH)
    while len(waiting):
        if batch < len(waiting):
            waiting = waiting[np.argpartition(bounds[waiting], batch)]
        places, waiting = waiting[:batch], waiting[batch:]
        ask(slow, places)
        best, ranges = np.append(best, places), np.append(ranges, np.ptp(answers[:, places], axis=0))
        order = np.lexsort((best, ranges))[:k]
        best, ranges = best[order], ranges[order]
        waiting, batch = waiting[bounds[waiting] <= ranges[-1]], 2 * batch
    return pool[best], answers[:, best].mean(axis=0), ranges


def _is_slow(member: Model) -> bool:
    """Ensembles of trees are slow, and their answers do not depend on the batch, as those from BLAS may."""
    if isinstance(member, UserModel):
        return type(member.estimator).__module__.startswith("sklearn.ensemble")
    return isinstance(member, Forest)
