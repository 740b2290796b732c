# The default: a committee that takes from unlabelled rows only what real labels support.
data: ../data/digits.csv
target: digit
task: classification
method: auto
