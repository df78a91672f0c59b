"""Data that a script looks for on its author's machine is read from the commit."""

import pytest

from auditor.bundle import paths
from tests.lab import lab_audit, script
from tests.observe.samples import NB, SCORE, loans_csv

SPLIT = """
    X, y = frame[['income', 'debt']], frame.outcome
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=1)
    """


def project(reading, *more):
    return {"run.py": script(reading, SPLIT, *more, NB, SCORE), "tables/loans.csv": loans_csv()}


@pytest.mark.parametrize("path", [r"E:\thesis\loans.csv", "/home/nobody/thesis/loans.csv"])
def test_the_committed_file_can_confirm_a_claim_but_not_refute_one_and_the_finding_stays(path, tmp_path):
    files = project(f"frame = pd.read_csv({path!r})")

    audited = lab_audit(tmp_path, files, "Test accuracy is over 60%.\n\nTest accuracy: 99.9%")

    assert audited.verdicts == ["VERIFIED", "INCONCLUSIVE"]
    assert audited.receipts[0]["stand_in"] == "tables/loans.csv"
    assert "tables/loans.csv stood in" in audited.text(paths.CLAIM_VERDICTS)
    assert (audited.serious, audited.gate) == ({"undocumented-input"}, "ESCALATE")


def test_a_leak_behind_such_a_path_is_found(tmp_path):
    files = project("frame = pd.read_csv('C:/thesis/loans.csv')", "X_train, y_train = X, y")

    assert lab_audit(tmp_path, files).serious == {"undocumented-input", "eval-on-train"}


def test_nothing_stands_in_where_two_files_have_the_name(tmp_path):
    files = project("frame = pd.read_csv('C:/thesis/loans.csv')") | {"old/loans.csv": loans_csv(seed=1)}

    (receipt,) = lab_audit(tmp_path, files).receipts

    assert (receipt["stand_in"], receipt["exit_code"]) == (None, 1)


def test_a_script_with_its_own_fallback_is_left_to_it(tmp_path):
    reading = """
        try:
            frame = pd.read_csv('/mnt/lab/loans.csv')
        except OSError:
            frame = pd.read_csv('tables/loans.csv')
        """

    audited = lab_audit(tmp_path, project(reading))

    assert (audited.receipts[0]["stand_in"], audited.serious) == (None, set())


@pytest.mark.parametrize("first", ["C:/thesis/train/loans.csv", "tables/loans.csv"])
def test_one_file_does_not_stand_for_both_the_training_and_the_test_data(first, tmp_path):
    reading = f"""
        train, test = pd.read_csv({first!r}), pd.read_csv('C:/thesis/test/loans.csv')
        X_train, X_test = train[['income', 'debt']], test[['income', 'debt']]
        y_train, y_test = train.outcome, test.outcome
        """

    audited = lab_audit(tmp_path, {"run.py": script(reading, NB, SCORE), "tables/loans.csv": loans_csv()})

    assert audited.serious == {"undocumented-input"}


@pytest.mark.parametrize(("folder", "stand_in"), [("train", "tables/loans.csv"), ("test", None)])
def test_a_later_command_gets_the_same_file_only_for_the_same_path(folder, stand_in, tmp_path):
    later = {"score.py": script(f"pd.read_csv('C:/thesis/{folder}/loans.csv')")}

    audited = lab_audit(tmp_path, project("frame = pd.read_csv('C:/thesis/train/loans.csv')") | later)

    assert [receipt["stand_in"] for receipt in audited.receipts] == ["tables/loans.csv", stand_in]
