"""`summary.json`. The command prints its result from it."""

import math
from typing import Any

from flows.pipeline.inputs import Inputs
from flows.pipeline.out_folder import output_names
from ssl_core.evaluation.assessment import Assessment

type Summary = dict[str, Any]

FORMAT_VERSION = 1


def summarize(run_id: str, inputs: Inputs, assessment: Assessment) -> Summary:
    estimator, y = assessment.predictor.estimator, inputs.split.y_train
    views = estimator.model_.describe(estimator.features_).get("Views")
    left_out = [f"{column.name} ({column.reason})" for column in estimator.encoder_.columns if not column.used]
    return {
        "format": FORMAT_VERSION,
        "run_id": run_id,
        "data": inputs.path.name,
        "fingerprint": inputs.fingerprint,
        "target": inputs.target.name,
        "task": inputs.target.task,
        "task_reason": inputs.target.reason,
        "method": inputs.settings.method,
        "n_labeled": int(y.notna().sum()),
        "n_unlabeled": int(y.isna().sum()),
        "iterations": estimator.n_iter_,
        "stop_reason": estimator.stop_reason_,
        "verdict": assessment.verdict.outcome,
        "verdict_sentence": assessment.verdict.sentence,
        "notes": assessment.notes,
        "reading_notes": list(inputs.table.notes),
        "left_out": left_out,
        "views": views if isinstance(views, str) else None,
        "scored_by": "cross-validation" if inputs.settings.ratio is None else "test rows",
        "metrics": {name: value if math.isfinite(value) else None for name, value in assessment.metrics.items()},
        "files": output_names(inputs.table.is_workbook),
    }
