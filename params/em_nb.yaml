# Multinomial naive Bayes with EM, for counts such as words or ink.
data: ../data/digits.csv
target: digit
task: classification
method: em_nb
