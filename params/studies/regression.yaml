# fewlabel compare params/studies/regression.yaml
# Add your own tables: the tests between methods need eight or more to tell these four apart.
datasets:
  - {path: ../../data/diabetes.csv, target: progression}
  - {path: ../../data/diabetes.csv, target: bmi, drop: [progression], name: body mass}
methods:
  - auto
  - coreg
  - method: mssra
    grid:
      T: [0.1, 0.5]
ratios: [0.2, 0.5]
seeds: [0, 1]
