"""A result is not set aside because a goal or a possibility is spoken of nearby."""

import pytest

from auditor.claims.prose import read_prose

TABLE = "| Model | Accuracy | Notes |\n|-|-|-|\n| Random forest | 0.87 | {} |"
RESULTS = [
    "## Conclusion and future work\n\nAccuracy: 87%",
    "## Objectives\n\n- Built a model that works, and achieved 87% accuracy",
    "## Success criteria\n\n| Metric | Achieved |\n|-|-|\n| Accuracy | 87% |",
    "## Roadmap\n\n- [x] A forest with 86.8% accuracy",
    "This project aims to predict churn and achieves 87% accuracy.",
    "Using this data (Smith et al., 2019), logistic regression achieves 87% accuracy.",
    "The 86.8% accuracy may not generalise to other markets.",
    "- Logistic regression: **86.8%**",
    TABLE.format("May underfit"),
]
NO_RESULTS = [
    "## Future work\n\n- Reach 95% accuracy",
    "## Goals and objectives\n\nAccuracy: 95%",
    "The goal is an accuracy of 97.5%.",
    "We aim for a model that achieves 95% accuracy.",
    "The goal is an accuracy of at least 86.8%.",
    "Guessing would give 33.3% accuracy.",
    TABLE.format("From the paper"),
]


@pytest.mark.parametrize("text", [*RESULTS, *NO_RESULTS])
def test_only_what_is_plainly_no_result_is_set_aside(text):
    (said,) = [each.statement for each in read_prose(f"# Churn\n\n{text}\n") if each.statement]
    assert bool(said.aside) == (text in NO_RESULTS)
