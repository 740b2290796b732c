# The widest margin through labelled and unlabelled rows.
data: ../data/digits.csv
target: digit
task: classification
method: s3vm
