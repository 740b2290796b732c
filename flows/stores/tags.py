"""The MLflow tags and folders by which a run is found and resumed. They are part of the stored format."""

FORMAT_VERSION = 2
VALUE_LENGTH = 4000  # MLflow cuts longer ones

INPUT, ITERATIONS = "input", "iterations"

FORMAT = "fewlabel.format"
KIND = "fewlabel.kind"
SETTINGS = "fewlabel.settings."  # followed by a part number, as a tag's length is limited
LEARNING_KEY = "fewlabel.learning_key"
JOB = "fewlabel.job"
JOB_KEY = "fewlabel.job_key"  # a hash, so that the user's text stays out of queries
IS_EXPERIMENT = "fewlabel.is_experiment"
OUT = "fewlabel.out"
DIVERTED = "fewlabel.diverted"  # why `OUT` is not the folder that was asked for
READ_AT = "fewlabel.read_at"
PARENT = "mlflow.parentRunId"
RERUN_OF = "fewlabel.rerun_of"
FROM_ITERATION = "fewlabel.from_iteration"

FINGERPRINT = "fewlabel.fingerprint"  # commits the copy of the input
ITERATION = "fewlabel.iteration"  # commits an iteration
VERDICT = "fewlabel.verdict"
TARGET = "fewlabel.target."  # followed by its number: its name, task and verdict, and how its metrics' names start
REGISTRATION = "fewlabel.registration"
PRUNED = "fewlabel.pruned"
ERROR = "fewlabel.error"

OWNER = "fewlabel.owner"
HEARTBEAT = "fewlabel.heartbeat"
DOUBTED = "fewlabel.doubted"  # the heartbeat that seemed too old, and when it did
FLOW_RUN = "prefect.flow_run_id"  # the latest
FLOW_RUN_URL = "prefect.flow_run_url"
ATTEMPT = "fewlabel.attempt."  # followed by the id of each flow run that has worked on the run

IS_RUN = f"tags.`{KIND}` = 'run'"
IS_RUNNING = f"tags.`{OWNER}` != '' and attributes.status = 'RUNNING'"  # runs and studies
