# Values that vary smoothly over a neighbour graph.
data: ../data/diabetes.csv
target: progression
method: graph
