# Gaussian classes, fitted to all rows by EM.
data: ../data/digits.csv
target: digit
task: classification
method: gaussian_em
