# Labels spread over a neighbour graph.
data: ../data/digits.csv
target: digit
task: classification
method: graph
