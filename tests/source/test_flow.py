"""Whether a call's result goes on into the model."""

import json
from textwrap import dedent

import pytest

from auditor.records.base import Site
from auditor.source.flow import Flows
from tests.projects import write_files

USED = {
    "under a condition": "c = df.corr()\nfor n in df:\n    if c[n].y > 0.3:\n        keep.append(n)\nm.fit(df[keep])",
    "as a mask of its names": "c = df.corr()\nm.fit(df[c.columns[c.y > 0.3]])",
    "as the names that are left": "c = df.corr()\nc = c.loc[:, c.y > 0.3]\nm.fit(df[c.columns])",
    "by deleting": "c = df.corr()\nfor name in c.index[c.y < 0.1]:\n    del df[name]\nm.fit(df)",
    "as an argument": "c = df.corr()\ndef learn(a, columns):\n    m.fit(a[columns])\nlearn(df, c.index)",
    "through an object": "class A:\n def a(self): self.c = df.corr()\n def b(self): m.fit(df[self.c.index])",
}
LOOKED_AT = {
    "in a plot": "sns.heatmap(df.corr())\nm.fit(df)",
    "under a name that is used again": "c = df.corr().index\nc = ['a']\nm.fit(df[c])",
    "for all its names": "c = df.corr()\nm.fit(df[c.columns].drop(columns='id'))",
    "by a function": "c = df.corr()\ndef show(a, b):\n    print(b)\n    return a\nm.fit(show(df, c))",
    "in an earlier loop": "for n in df.corr().index:\n    print(n)\nm.fit(df[[n for n in df if n != 'id']])",
    "while another line's is used": "print(df.corr())\nm.fit(train[train.corr().index])",
    "in a function that calls itself": "def f(a): return f(df.corr())\nm.fit(df)",
}


def reaches(folder, files, **site):
    return Flows(write_files(folder, files)).reaches(Site(**site), ["corr"], ["fit"])


@pytest.mark.parametrize("case", [*USED, *LOOKED_AT])
def test_a_result_is_used_only_where_it_flows(tmp_path, case):
    code = (USED | LOOKED_AT)[case]
    line = code[: code.index(".corr")].count("\n") + 1

    assert reaches(tmp_path, {"run.py": code}, file="run.py", line=line) == (case in USED)


def test_it_is_followed_out_of_another_module(tmp_path):
    features = """\
        def best(frame):
            return (frame
                .corr().y.nlargest(3).index)
        """
    files = {"features.py": dedent(features), "run.py": "import features\nm.fit(df[features.best(df)])"}

    assert reaches(tmp_path, files, file="features.py", line=3)


def test_it_is_followed_from_cell_to_cell(tmp_path):
    sources = ["import pandas", "best = df.corr().index", "m.fit(df[best])"]
    cells = [{"cell_type": "code", "source": source, "metadata": {}, "outputs": []} for source in sources]
    files = {"run.ipynb": json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})}

    assert reaches(tmp_path, files, file="run.ipynb", cell=2, line=1)
