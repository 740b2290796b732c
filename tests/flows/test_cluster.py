from concurrent.futures import ThreadPoolExecutor

import psutil
from projects import all_gone

from flows.cluster import JOBS_PER_WORKER, Workers, open_workers


def test_jobs_are_taken_a_few_at_a_time_and_answered_in_order(monkeypatch):
    monkeypatch.setenv("FEWLABEL_THREADS", "1")
    jobs = iter(range(100))
    with ThreadPoolExecutor(2) as threads:
        answers = Workers(threads.submit, lambda: 2).map(str, jobs)
        assert next(answers) == (0, "0")
        assert next(jobs) == 2 * JOBS_PER_WORKER
        assert [job for job, _ in answers] == [job for job in range(1, 100) if job != 2 * JOBS_PER_WORKER]


def test_local_workers_hand_back_errors_and_end_with_the_block():
    with open_workers(None) as workers:
        futures = dict(workers.as_finished(int, ["1", "one", "3"]))
        processes = [child for child in psutil.Process().children() if "spawn_main" in str(child.cmdline())]
    assert isinstance(futures["one"].exception(), ValueError)
    assert futures["3"].result() == 3
    assert processes
    assert all_gone(processes)
