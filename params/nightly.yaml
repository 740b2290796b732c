# `fewlabel up params/nightly.yaml` retrains each night on which the table has changed.
data: ../data/diabetes.csv
target: progression
schedule: {cron: "0 2 * * *", timezone: Europe/Athens}
register: progression
keep: 7
