# Where runs are recorded. `fewlabel` reads this file from the working directory, and needs none of it.
# MLFLOW_TRACKING_URI overrides `tracking_uri`. Relative paths start at this file.

tracking_uri: null       # mlflow.db in $FEWLABEL_HOME; or https://..., postgresql://..., sqlite:///runs.db
experiment: fewlabel
artifact_location: null  # artifacts/ in $FEWLABEL_HOME, or the server's own choice; or a folder, s3://...
