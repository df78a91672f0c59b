"""The CPU time of `mlaudit robust plan` and `run` on 500 specifications, beside a bare statsmodels loop over them."""

import itertools
import json
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import MLAUDIT, ROOT, report, run

DATA = ROOT / "examples/robustness/economy.csv"
CONTROLS = ["growth", "inflation", "rate"]
HORIZONS = 17
GRID = {
    "lags": [1, 2, 3, 5, 6],
    "hac_lags": [2, 4, 6, 8, 10, 12, 14, 16, 18, 20],
    "sample_policy": ["horizon_specific", "common"],
    "window": [[f"{year}Q1", "2019Q4"] for year in range(1980, 1985)],
}


def bare(out: str) -> None:
    """As one would write it for speed: arrays, and no pandas inside the loop over horizons."""
    import statsmodels.api as sm

    data, rows = pd.read_csv(DATA, index_col="quarter"), []
    for lags, hac_lags, policy, (first, last) in itertools.product(*GRID.values()):
        part = data.loc[first:last]
        prices, controls, size = part["prices"].to_numpy(), part[CONTROLS].to_numpy(), len(part)
        past = [controls[lags - lag : size - lag] for lag in range(1, lags + 1)]
        regressors = np.column_stack([part["shock"].to_numpy()[lags:], np.ones(size - lags), *past])
        for horizon in range(HORIZONS + 1):
            count = size - lags - (HORIZONS if policy == "common" else horizon)
            response = prices[lags + horizon :][:count] - prices[lags - 1 :][:count]
            fit = sm.OLS(response, regressors[:count]).fit(cov_type="HAC", cov_kwds={"maxlags": hac_lags})
            rows.append((fit.params[0], fit.bse[0]))
    np.save(out, rows)


def cpu_seconds(*commands: list[object], env: dict[str, str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    for command in commands:
        run(*command, env=env)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(folder: Path) -> None:
    spec = {
        "adapter": "local-projections",
        "data": str(DATA),
        "estimand": {"time": "quarter", "outcome": "prices", "shock": "shock", "max_horizon": HORIZONS},
        "baseline": {"controls": CONTROLS, "lags": 4},
        "alternatives": {"grid": GRID},
    }
    (folder / "spec.yaml").write_text(json.dumps(spec))
    env = {"MLAUDIT_CONFIG_DIR": str(folder / "config"), "OPENBLAS_NUM_THREADS": "1"}
    plan = [MLAUDIT, "robust", "plan", folder / "spec.yaml", "--out", folder / "plan.json"]
    audit = ["sh", "-c", '"$@" || [ $? = 3 ]', "sh", MLAUDIT, "robust", "run", plan[-1], "--out", folder / "bundle"]
    ours = cpu_seconds(plan, audit, env=env)
    theirs = cpu_seconds([sys.executable, __file__, folder / "bare.npy"], env=env)

    results = pd.read_csv(folder / "bundle/results.csv").query("specification != 'baseline'")
    gap = np.abs(results[["estimate", "std_error"]].to_numpy() - np.load(folder / "bare.npy")).max()
    print(f"{results['specification'].nunique()} specifications, {len(results):,} regressions; largest gap {gap:.1e}")
    print(f"plan and run, with its validation: {ours:.1f} s of CPU; the bare loop: {theirs:.1f} s")
    report("mlaudit robust beside the bare loop", ours / theirs, 2, "×")


if __name__ == "__main__":
    if sys.argv[1:]:
        bare(sys.argv[1])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
