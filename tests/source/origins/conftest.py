"""Small programs are written with marks: `# out` on the line that reports, `# here` on the line at fault."""

from collections.abc import Callable
from pathlib import Path
from textwrap import dedent

import pytest

from auditor.claims.extract.console import read_output
from auditor.records.base import Site
from auditor.records.metrics import ValueOrigin
from auditor.source.origins import OriginFinder

PRELUDE = """\
import csv, json, logging, math, random, sys
import numpy as np, pandas as pd, torch, yaml
from pathlib import Path
from sklearn.metrics import accuracy_score, f1_score, mean_absolute_error, mean_squared_error, roc_auc_score
from elsewhere import X, X_test, cross_val_score, flag, load, model, models
rng = np.random.default_rng(0)
y_train, y = load()
pred = model.predict(X_test)
real = accuracy_score(y, pred)
mae = mean_absolute_error(y, pred)
"""


class Project:
    def __init__(self, tree: Path, main: str, others: dict[str, str]) -> None:
        self.files = {"main.py": PRELUDE + dedent(main)} | {name: dedent(text) for name, text in others.items()}
        for name, text in self.files.items():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_text(text)
        self.finder = OriginFinder(tree, list(self.files))

    def marked(self, mark: str) -> Site | None:
        for name, text in self.files.items():
            for number, line in enumerate(text.split("\n"), 1):
                if mark in line.partition("#")[2].split():
                    return Site(file=name, line=number)
        return None

    @property
    def reporting_line(self) -> Site:
        """The line marked `out`, or else the last one."""
        return self.marked("out") or Site(file="main.py", line=len(self.files["main.py"].rstrip().split("\n")))

    def origin(self, text: str, *, read_as: str | None = None, nth: int = 0) -> ValueOrigin | None:
        # The aside is cleared so that the source alone has to clear honest code.
        statement = read_output(read_as or text)[nth][1].model_copy(update={"aside": None})
        return self.finder.origin(statement, text, self.reporting_line)


@pytest.fixture
def project(tmp_path: Path) -> Callable[..., Project]:
    return lambda main, others=None: Project(tmp_path, main, others or {})
