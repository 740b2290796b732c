# For a team that has its own Prefect server and work pool. Without those, `fewlabel up` does the same job.
# Install fewlabel on the workers, put in your own names and paths, and run `prefect deploy --all`.
# A worker starts each run in a temporary folder, so every path has to be absolute.

name: fewlabel
pull: []

deployments:
  - name: nightly
    entrypoint: flows.flow.fill_in
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW}
    schedules:
      - {cron: "0 2 * * *", timezone: UTC}
    parameters:
      settings:  # the keys of a params file
        data: "{{ $FEWLABEL_DATA }}"
        target: "{{ $FEWLABEL_TARGET }}"
        out: "{{ $FEWLABEL_OUT }}"
        register: nightly
        keep: 7
    work_pool:
      name: fewlabel
      job_variables:
        env:
          FEWLABEL_HOME: "{{ $FEWLABEL_HOME }}"
          MLFLOW_TRACKING_URI: "{{ $MLFLOW_TRACKING_URI }}"
          DO_NOT_TRACK: "1"
