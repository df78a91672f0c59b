import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.claims.prose import read_prose
from auditor.text.console import read_output

TABLES = {
    "| Model | Test accuracy (%) | Time (s) |\n|-|-|-|\n| **TinyNet** | 95.3 | 0.4 |": [
        "3 accuracy 0.953 [test] [TinyNet]"
    ],
    "| Metric | SVM | Lasso |\n|-|-|-|\n| F1 | 0.8 | 0.7 |": ["3 f1 0.8 [SVM]", "3 f1 0.7 [Lasso]"],
    "Metric | Train | Test\n--|--|--\nMAE (years) | 1.5 | 2.5": ["3 mae 1.5 [train]", "3 mae 2.5 [test]"],
    "| Metric | Target | Achieved |\n|-|-|-|\n| AUC | 0.9 | 0.8 |": ["3 roc_auc 0.9 aside", "3 roc_auc 0.8"],
    "| Class | Recall |\n|-|-|\n| spam | 0.8 |\n| macro avg | 0.7 |": [
        "3 recall 0.8 [spam]",
        "4 recall 0.7 [macro]",
    ],
    "| Model | Accuracy | Source |\n|-|-|-|\n| CNN | 0.99 | paper |\n| SVM | 0.9 | this repo |": [
        "3 accuracy 0.99 [CNN] aside",
        "4 accuracy 0.9 [SVM]",
    ],
    "| Fold | Accuracy |\n|-|-|\n| 1 | 0.8 |\n| Mean | 0.9 |": ["3 accuracy 0.8 [fold 1]", "4 accuracy 0.9 [cv]"],
    "| k | Accuracy |\n|-|-|\n| 3 | 0.8 |": ["3 accuracy 0.8 conditional"],
    "Accuracy by model:\n\n| Model | Test |\n|-|-|\n| SVM | 0.8 |": ["5 accuracy 0.8 [test] [SVM]"],
    "## Accuracy\n\n| Setting | Value |\n|-|-|\n| dropout | 0.5 |": [],
    "| Model | Top-5 accuracy |\n|-|-|\n| CNN | 0.99 |": ["3 accuracy@5 0.99 [CNN]"],
    "| Method | Cora | Time (s) |\n|-|-|-|\n| GCN | 81.5 | 70.3 |\n\nTable 1: Test accuracy (%).": [
        "3 accuracy 0.815 [test] [GCN] conditional"
    ],
    "We report F1 on two corpora.\n\n| Model | News | Web |\n|-|-|-|\n| SVM | 0.8 | 0.7 |": [
        "5 f1 0.8 [SVM] conditional",
        "5 f1 0.7 [SVM] conditional",
    ],
    "# T\n## Accuracy\n| Dataset | SVM |\n|-|-|\n| Cora | 81.5 |": ["5 accuracy 0.815 [SVM] conditional"],
    "| Dataset | MLP | CNN |\n|-|-|-|\n| Digits | 68% | 94% |": ["3 unknown", "3 unknown"],
    "| Aspect | Details |\n|-|-|\n| Trained | SVM (91.45%), Random Forest (98.01%) |": ["3 unknown", "3 unknown"],
    "The blend is SVM (70%) and XGBoost (30%), from XGBoost (1.7.6) and LightGBM (3.35).": [],
    "| Model | l1_mix | Akurasi | Recall |\n|-|-|-|-|\n| SVM | 0.5 | 0.805 | 0.630 |": [
        "3 unknown",
        "3 recall 0.63 [SVM]",
    ],
    "| Model | alpha | AUC | Profit | Params | Time |\n|-|-|-|-|-|-|\n| SVM | 0.1 | 0.9 | $12,400 | 1.2M | 0.3 |": [
        "3 roc_auc 0.9 [SVM]",
        "3 unknown",
    ],
    "| Metric | Value |\n|-|-|\n| AUC | 0.9 |\n| Net benefit | 0.12 |\n| Test rows | 1,000 |\n| Threshold | 0.4 |": [
        "3 roc_auc 0.9",
        "4 unknown",
    ],
    "| Metric | Value |\n|-|-|\n| Average precision / PR-AUC | 0.838 |": ["3 average_precision 0.838"],
    "# T\n## Results\n| Feature | Effect |\n|-|-|\n| age | 0.9 |": [],
    "# T\n## Results\n| Row | Actual price | Ridge prediction |\n|-|-|-|\n| 7 | 12.5 | 11.75 |": [],
    "# T\n## Data\n| Split | Positives |\n|-|-|\n| train | 12.5% |": [],
    "# T\n## Published results\n| Method | F1 |\n|-|-|\n| GCN | 0.8 |\n| Ours | 0.9 |": [
        "5 f1 0.8 [GCN] aside",
        "6 f1 0.9",
    ],
    "| Model | F1 | AUC |\n|-|-|-|\n| SVM | 0.9 |": ["3 f1 0.9 [SVM] unclear"],
    "| Model | F1 |\n|-|-|\n| SVM | 0.9 on the test set |": ["3 f1 0.9 [test] [SVM]"],
    "Test accuracy:\n\n\tCora\tTime\nGCN\t81.5\t2.5": ["4 accuracy 0.815 [test] [GCN] conditional"],
    "Metric\tSVM\n\nF1\t0.8\n\nAUC\t0.9": ["3 f1 0.8 [SVM]", "5 roc_auc 0.9 [SVM]"],
    "| Model | F1 |\n|-|-|\n| SVM | 0.84 [0.76, 0.91] |": ["3 f1 0.84 [SVM]"],
    "| Metric | Rows | Value |\n|-|-|-|\n| MAE | 100 | 2.5 |": ["3 mae 2.5"],
    "Model\tF1\nNaive Bayes\t0.81": ["2 f1 0.81 [Naive Bayes]"],
    "=====  ====\nModel  RMSE\n=====  ====\nRidge  3.25\n=====  ====": ["4 rmse 3.25 [Ridge]"],
    "+-------+-----+\n| Model | MAE |\n+=======+=====+\n| Ridge | 2.5 |\n+-------+-----+": ["4 mae 2.5 [Ridge]"],
    "<table>\n<tr><th rowspan=2>Model<th colspan=2>Test\n<tr><th>F1<th>AUC\n\n"
    "    <tr><td>SVM</td>\n<td><b>0.8</b></td>\n<td>0.9</td></tr></table>": [
        "6 f1 0.8 [test] [SVM]",
        "7 roc_auc 0.9 [test] [SVM]",
    ],
}
SURROUNDINGS = {
    "The network that this project trains reaches an accuracy of\n91.5% on the test set.": ["2 accuracy 0.915 [test]"],
    r"The norm is $\left(\sum x_i^2\right)^{1/2}$": [],
    "Accuracy = 0.96\nRecall = 0.86": ["1 accuracy 0.96", "2 recall 0.86"],
    "# SVM demo\n\nAccuracy: 0.9": ["3 accuracy 0.9"],
    "# T\n## SVM\n### Test results\n- F1: 0.9\n## Summary\n- F1: 0.8": ["4 f1 0.9 [test] [SVM]", "6 f1 0.8"],
    "# T\n## Training\nAccuracy: 0.9": ["3 accuracy 0.9"],
    "# T\n## SVM\nIn the end we moved on to XGBoost for this task.\n\nF1: 0.9": ["5 f1 0.9"],
    "- SVM\n  - F1: 0.9\n- Lasso\n  - MAE: 2.5\n- RMSE: 3.5": [
        "2 f1 0.9 [SVM]",
        "4 mae 2.5 [Lasso]",
        "5 rmse 3.5",
    ],
    "- SVM\n- Lasso\n\nF1: 0.9": ["4 f1 0.9"],
    "SVM\nXGBoost\n\nResults\n\nF1: 0.9": ["6 f1 0.9"],
    "Best model: SVM\n\n- F1: 0.9": ["3 f1 0.9 [SVM]"],
    "**SVM**\nF1: 0.9\n\n**My own net**\nF1: 0.8": ["2 f1 0.9 [SVM]", "5 f1 0.8"],
    "Test accuracy:\n- SVM: 0.9\n- Dropout: 0.5": ["2 accuracy 0.9 [test] [SVM]"],
    "# T\n## Roadmap\n- 99% accuracy\n## Results\n- 91% accuracy": [
        "3 accuracy 0.99 aside",
        "5 accuracy 0.91",
    ],
    "The paper reports:\n\n- F1: 0.9\n\nOur results:\n\n- F1: 0.8": ["3 f1 0.9 aside", "7 f1 0.8"],
    "A 2019 study built a similar model. It reached 99% accuracy.": ["1 accuracy 0.99 aside"],
    "```\nEpoch 1 accuracy 0.5\nTest accuracy: 0.9\n```": ["2 accuracy 0.5 [epoch 1] aside", "3 accuracy 0.9 [test]"],
    "```python\nassert accuracy > 0.9\naccuracy = 0.5\n```": [],
    "```sh\npython train.py  # 97% accuracy\n```": ["2 accuracy 0.97 unclear"],
    "```\nIteration 900: Cost = 8.1\n\nResults:\nAccuracy: 0.9\n```": ["5 accuracy 0.9"],
    "Test accuracy: 0.72 (15-class problem)": ["1 accuracy 0.72 [test]"],
    "Epoch 1: accuracy 0.5\nEpoch 2: accuracy 0.9": [
        "1 accuracy 0.5 [epoch 1] aside",
        "2 accuracy 0.9 [epoch 2] unclear",
    ],
    "Epoch 9: test accuracy 0.99\n\nTest accuracy: 0.8": ["1 accuracy 0.99 [test] [epoch 9]", "3 accuracy 0.8 [test]"],
    "# T\n## Accuracy\n\n99.2%": ["4 accuracy 0.992 unclear"],
    "Settings:\n\n```yaml\naccuracy: 0.9\n```": [],
}


@pytest.mark.parametrize(("text", "expected"), [*TABLES.items(), *SURROUNDINGS.items()])
def test_a_number_takes_its_meaning_from_its_table_heading_or_list(text, expected, describe):
    found = [said for said in read_prose(text) if said.claim_type == "metrics"]
    assert [f"{said.line} {describe(said.statement)}" for said in found] == expected


def test_example_output_is_marked_but_not_set_aside():
    sample, real = read_prose("Example output:\n\n```\nF1: 0.9\n```\n\nF1: 0.8")
    assert (sample.sample, sample.statement.aside, real.sample) == (True, None, False)


HOSTILE = ["[", "*", "<a ", "$", "1,", "1 ", "a_", "| 1 ", "accuracy 0.9 ", "(", "a/", "- ", "<!--", " ", "A"]
HOSTILE += [
    "F1  AUC\n",
    "x 0.5 0.5\n",
    "a  b  1\n",
    "a|b\n",
    "=== ===\n",
    "<table>\n",
    "├── a\n",
    "rf f1: 0.5, ",
    "a\t1\n",
    "a\tb\n",
    "we, ",
]


@pytest.mark.parametrize("piece", HOSTILE)
def test_repetitive_text_is_read_in_reasonable_time(piece):
    text = piece * (6000 // len(piece))
    start = time.process_time()
    read_prose(text)
    read_output(text)
    assert time.process_time() - start < 2


PIECES = "accuracy|F1|error|score|RMSE|SVM|test|train|class|fold|0.9|95%|1,5|3|1e9|٣|²|±|from|to|and|of|rows"
PIECES += "|(|)|:|=|,|/|-|@|\n|\n\n|\t|  |# |- |```|trees|a.csv|saves|<table>|<tr>|<td>|</table>"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*PIECES.split("|"), "|", "\n|-|-|\n"]), max_size=30), st.sampled_from(["", " "]))
def test_any_text_gives_lines_that_exist(pieces, glue):
    text = glue.join(pieces)
    lines = [said.line for said in read_prose(text)] + [line for line, _ in read_output(text)]
    assert all(1 <= line <= text.count("\n") + 1 for line in lines)


def test_where_rows_are_metrics_an_unknown_one_is_named_by_its_row_and_narrowed_by_its_column():
    table = "| Metric | North | South |\n|-|-|-|\n| Test regret | 0.125 | 0.375 |\n| Test F1 | 0.8 | 0.7 |"
    found = [reading.statement for reading in read_prose(table)]
    assert [(said.name, said.split, said.condition) for said in found[:2]] == [
        ("Test regret", "test", "North"),
        ("Test regret", "test", "South"),
    ]
    assert all(said.unclear for said in found[:2])
