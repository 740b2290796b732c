"""`fill`: the whole product as one call, with no server and no tracking."""

from typing import Any

from ssl_core.errors import in_python_terms
from ssl_core.result import Result
from ssl_core.settings import Settings, validate
from ssl_core.stages import Inputs, Work
from ssl_core.utils.progress import status_line


@in_python_terms()
def fill(data: Any, target: Any = None, *, labels: Any = None, method: Any = "auto", **settings: Any) -> Result:
    """Fill in the blank targets of a table, and say whether the unlabelled rows helped.

    Parameters
    ----------
    data : path, DataFrame, database URL or list
        A file, a pandas, polars or Arrow table, or several to stack. A database needs `query`.
    target : str or list of str
        The column or columns to fill in.
    labels : path or DataFrame, optional
        A second table that holds the target, joined on the columns in `id`.
    method : str or estimator, default="auto"
        How to learn.
    **settings
        The keys of a params file, such as `params`, `seed`, `level`, `group`, `ratio` and `missing`.

    Returns
    -------
    Result
        The filled table, its summary, and the model.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"dose": [1, 2, 3, 4, 5, 6, 7], "response": [10, 20, None, 40, 50, 60, 70]})
    >>> result = fill(table, "response", method="svr")
    >>> result.predictions.query("source != 'given'")["prediction"].round().tolist()
    [30.0]
    """
    named = {"method": method} if isinstance(method, str) else {}
    checked = validate(Settings, {"target": target, **named, **settings}).model_copy(update={"method": method})
    with status_line() as show:
        show("Reading the table")
        inputs = Inputs.read(checked, data, labels)
        show("Preparing the rows")
        work = Work.prepare(inputs)
        checkpoint = work.start()
        while not checkpoint.is_final:
            show(f"Iteration {checkpoint.iteration + 1}")
            checkpoint = work.step(checkpoint)
        show("Fitting the final model")
        work.finalize(checkpoint)
        show("Checking it on real labels")
        return Result(inputs, work.assess(checkpoint), checkpoint.histories)
