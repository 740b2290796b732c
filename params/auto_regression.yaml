# The default: a committee that takes from unlabelled rows only what real labels support.
data: ../data/diabetes.csv
target: progression
method: auto
