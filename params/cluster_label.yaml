# Cluster all rows, and let each cluster's labels decide.
data: ../data/digits.csv
target: digit
task: classification
method: cluster_label
