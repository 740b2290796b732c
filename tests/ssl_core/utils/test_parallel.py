import os
import subprocess
import sys
import weakref

import numpy as np
import pytest
from projects import eventually

from ssl_core.utils.parallel import thread_count, thread_map

FIT_BOTH_TASKS = """
import hashlib, numpy as np, ssl_core
X = np.random.default_rng(0).normal(size=(4500, 8))
y = np.where(np.arange(4500) < 60, X[:, 0] + X[:, 1] ** 2, np.nan)
digest = hashlib.sha256()
digest.update(ssl_core.FewLabelRegressor("mssra").fit(X, y).transduction_.tobytes())
digest.update(ssl_core.FewLabelClassifier().fit(X, np.sign(y)).label_distributions_.tobytes())
print(digest.hexdigest())
"""


def test_nested_calls_keep_their_order():
    table = thread_map(lambda row: thread_map(lambda column: row * column, range(9)), range(9))
    assert table == [[row * column for column in range(9)] for row in range(9)]


def test_nested_results_are_freed_while_every_thread_is_busy():
    def is_freed(_):
        result = weakref.ref(thread_map(np.zeros, [1, 2])[0])
        return eventually(lambda: result() is None, seconds=2)

    assert all(thread_map(is_freed, range(2 * thread_count())))


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda number: 1 / number, range(-5, 5))


def test_the_number_of_threads_changes_no_bit():
    def digest(threads):
        env = os.environ | dict.fromkeys(["FEWLABEL_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], threads)
        return subprocess.check_output([sys.executable, "-c", FIT_BOTH_TASKS], env=env)

    assert digest("1") == digest("3")
