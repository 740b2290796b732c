# A network that prefers confident answers on unlabelled rows.
data: ../data/digits.csv
target: digit
task: classification
method: entropy
