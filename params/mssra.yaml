# The demo: MSSRA on 442 patients, of whom 110 have a measured outcome.
data: ../data/diabetes.csv
target: progression
method: mssra
params:
  T: 0.1        # each iteration accepts this share of the given labels' count
  max_iter: 10
