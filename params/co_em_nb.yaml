# Two views that teach each other. With no `views`, the features are split into the least dependent halves.
data: ../data/digits.csv
target: digit
task: classification
method: co_em_nb
