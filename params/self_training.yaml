# A classifier that learns from its own confident answers.
data: ../data/digits.csv
target: digit
task: classification
method: self_training
