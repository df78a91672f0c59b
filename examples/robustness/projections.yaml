# Do prices fall after a rate shock, whatever the lags, the bandwidth and the sample?
adapter: local-projections
data: economy.csv
estimand: {time: quarter, outcome: prices, shock: shock, max_horizon: 12}
claim: {eligibility: causal_candidate, scope: whole_path}
intervals: simultaneous
bootstrap: {draws: 499}
baseline: {controls: [growth, inflation, rate], lags: 2, hac_lags: 8}
alternatives:
  - grid:
      lags: [1, 2, 4]
      hac_lags: [2, 8, 12]
      sample_policy: [horizon_specific, common]
    constraints: [hac_lags >= lags]
  - {window: [1990Q1, 2019Q4]}
  - {window: [1980Q1, 2007Q4]}
