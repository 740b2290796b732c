# MSSRA with regressors of your own choice, as an experiment that keeps half of the labels.
data: ../data/diabetes.csv
target: progression
method: mssra
ratio: 0.5
params:
  regressors:
    - sklearn.linear_model.BayesianRidge
    - {class: sklearn.ensemble.ExtraTreesRegressor, params: {n_estimators: 30, min_samples_leaf: 3}}
    - ssl_core.M5Regressor
  final_regressor: {class: sklearn.linear_model.Ridge, params: {alpha: 0.5}}
  max_iter: 5
