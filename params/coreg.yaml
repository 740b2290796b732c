# Two nearest-neighbour regressors that label rows for each other.
data: ../data/diabetes.csv
target: progression
method: coreg
