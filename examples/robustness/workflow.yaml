# Does the honest example's accuracy hang on its seed?
adapter: workflow
repository: ../honest
estimand: {metric: accuracy, split: test}
alternatives:
  grid: {seed: [1, 2, 3, 4]}
thresholds: {relative_shift: null, minimum: 0.75}
