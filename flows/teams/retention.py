"""`keep: N`: remove the bulky artifacts of a job's older runs."""

from flows.pipeline import out_folder
from flows.pipeline.ledger import Ledger
from flows.pipeline.record import Record
from flows.stores import tags

BULKY = {tags.INPUT, tags.ITERATIONS, out_folder.MODEL, out_folder.PREDICTIONS, out_folder.WORKBOOK}


def prune(ledger: Ledger) -> None:
    """Metrics, summaries and reports stay. So does all of a run that is registered, or that could be resumed."""
    client = ledger.store.client
    query = f"tags.`{tags.JOB_KEY}` = '{ledger.tags[tags.JOB_KEY]}' and attributes.status = 'FINISHED'"
    query += f" and attributes.start_time <= {ledger.run.info.start_time}"  # this may be an old run, resumed
    earlier = list(ledger.store.search(query, [ledger.run.info.experiment_id]))
    for run in earlier[(ledger.settings.keep or len(earlier) + 1) - 1 :]:
        run_id = run.info.run_id
        if tags.PRUNED in run.data.tags or client.search_model_versions(f"run_id = '{run_id}'", max_results=1):
            continue
        Record(ledger.store, run).remove(BULKY)
        client.set_tag(run_id, tags.PRUNED, "yes")
