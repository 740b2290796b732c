# A network whose answers are smooth over a neighbour graph.
data: ../data/digits.csv
target: digit
task: classification
method: graph_net
