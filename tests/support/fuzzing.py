"""Damage small files at random, and use each as a run would. Anything but our own error is a fault.

python -m tests.support.fuzzing SECONDS [--seed N] [--only NAME ...]
"""

import argparse
import random
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from ssl_core.errors import InputError
from ssl_core.io.reading import iter_tables, open_table
from ssl_core.io.writing import write_table
from ssl_core.preprocessing.encoding import fit_encoder
from ssl_core.preprocessing.target_column import choose_target

SEEDS = {
    "csv": b'Title\n\nid,day,"a, b",note,y\n007,2024-01-05,1.5,"x\ny",3\n008,2024-02-05,"1,200.5",NA,\n'
    b"9,,2,z,4.5\nTotal,,3,,7\n",
    "semicolons": b"day;time;x;y;\r\n13/01/2024;18:00;1.234,5;a;\r\n01/02/2024;19:00;2,5;b;\r\n02/02/24;7:00;-3;;\r\n",
    "aligned": b"   a     b  c d\n 1.5   2.5  x y\n-3.5        z w\n 4.5   1e3  x y\n 0.5     7  u v\n",
    "bare": b"1\t2.5\t3\n4\t5.5\t6\n7\t8.5\t\n",
    "logger": b'"TOA5","Hill","1234"\nt,price,mass,took\nTS,,kg,\n,Avg,Avg,\n9:30," $-  ",5 kg,43:14:55\n'
    b'10:00,"US$ 1,200.50",6.5 kg,3 days 04:00\n11:00,$ (3.00),7 kg*,1h 5m\n',
    "weather": b"The means of the month.\n# year  mm  tmax\n        degC\n  2023   1   8.2*\n  2023   2   ---\n"
    b"  2024   3   9.5  Provisional\nSite closed\n",
    "dated": b"@relation r % so\n@attribute d date 'dd-MM-yyyy'\n@attribute y {5%, b}\n# c\n@data\n"
    b"01-03-2024,5% % so\n?,unlabeled, {2}\n",
    "arff": b"@relation r\n@attribute 'a b' real\n@attribute k {x,'y z',w}\n@attribute y real\n"
    b"@data\n1,x,2\n{0 2,1 'y z'}\n?,w,3\n",
    "keel": b"@relation r\n@attribute a real [0,1]\n@attribute y {p, q}\n@inputs a\n@outputs y\n@data\n0.5, p\n1, q\n",
    "libsvm": b"1 1:0.5 3:2\n-1 qid:1 2:1e-3 # c\n0 1:1\n",
    "json": b'{"a": 1, "b": {"c": "x"}, "y": 1.5}\n{"a": "2", "b": {"c": null}, "y": [1]}\n{"a": true, "y": 2}\n',
    "list": b'[{"a": 1.5, "b": [1, 2]},\n {"a": null, "b": "x"}]',
}
_PIECES = [
    *(bytes([byte]) for byte in b"\"',;\t|\n\r \\{}[]:%#@?.-+0e()=\0\xff"),
    *b"1e999 inf nan 99999999999999999999 1e308 -0 0000-00-00 9999-12-31 25:61 1/2/3 Mean,1 \\ud800 @data sep=".split(),
    *b"$ EUR kg * 99999:59 days PT --- the \\E yyyy @inputs".split(),
    *(
        text.encode()
        for text in ["é", "１", "٣", "²", "\u2028", "\x85", "\ufeff", "€", "\u00a0", "2024-01-05T10:00+99"]
    ),
]


def mutate(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        start, other = rng.randrange(len(content) + 1), rng.randrange(len(content) + 1)
        stop = start + rng.choice([0, 0, 0, 1, 1, 3, 10, 1000])
        copied = content[other : other + rng.randrange(30)]
        content[start:stop] = rng.choice([b"", copied, *rng.sample(_PIECES, 3), rng.choice(_PIECES) * 40])
    return bytes(content)


def try_to_use(path):
    try:
        table = open_table(path)
    except InputError:
        return "refused"
    pd.testing.assert_frame_equal(pd.concat([part.frame for part in iter_tables(path)], ignore_index=True), table.frame)
    for suffix in (".csv", ".parquet"):
        write_table(path.with_suffix(suffix), [(table, pd.DataFrame({"prediction": np.zeros(len(table.frame))}))])
    with suppress(InputError):
        choose_target(table, table.frame.columns[-1])
    with suppress(InputError):
        encoder, matrix = fit_encoder(table.frame, text="tfidf", dense=False)
        assert np.isfinite(matrix.sum())
        assert abs(encoder.transform(table.frame) - matrix).max() < 1e-9
    return "used"


def fuzz(seconds, seed, names):
    rng, outcomes, slowest = random.Random(seed), Counter(), 0.0
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as folder:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            start, content = time.process_time(), mutate(SEEDS[rng.choice(names)], rng)
            (path := Path(folder) / "table").write_bytes(content)
            try:
                outcomes[try_to_use(path)] += 1
            except Exception as error:
                place = [
                    frame
                    for frame in traceback.extract_tb(error.__traceback__)
                    if "site-packages" not in frame.filename
                ][-1]
                outcomes[fault := f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"] += 1
                if outcomes[fault] == 1:
                    print(fault, str(error)[:200], content, sep="\n  ", flush=True)
            slowest = max(slowest, time.process_time() - start)
    print(dict(outcomes), f"slowest: {slowest:.2f} s, CPU: {time.process_time():.0f} s")
    return outcomes.keys() <= {"used", "refused"}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("seconds", type=float)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=SEEDS, default=list(SEEDS))
    arguments = parser.parse_args()
    sys.exit(not fuzz(arguments.seconds, arguments.seed, arguments.only))
