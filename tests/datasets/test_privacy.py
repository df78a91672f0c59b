"""Plants canaries in the data, and searches the bundle for them."""

import re

import pyarrow.parquet as pq
import pytest

import auditor
from auditor.errors import AuditError
from auditor.files import sha256_bytes
from auditor.stages.request import AuditRequest
from auditor.stages.withholding import WithholdingWriter
from tests.lab import script
from tests.observe.samples import loans

CANARY = re.compile(r"canary|7654321", re.I)
FRAME = loans(120).assign(
    who=[f"Canary{n}" for n in range(120)], region=["canaryville", "canaryton"] * 60, salary=7654321.5
)
FILES = {
    "data/loans.csv": FRAME.to_csv(index=False),
    "data/bare.csv": FRAME.to_csv(index=False, header=False),
    "data/words.csv": FRAME[["who", "region"]].to_csv(index=False, header=False),
    "data/other.csv": FRAME[["who", "region"]].to_csv(index=False, header=False),
    "train.py": script("""
        frame = pd.read_csv("data/loans.csv")
        pd.read_csv("data/bare.csv"), pd.read_csv("data/words.csv"), open("data/other.csv").read()
        pd.get_dummies(frame[["income", "region"]]).to_csv("encoded.csv", index=False)
        X_train, X_test, y_train, y_test = train_test_split(pd.read_csv("encoded.csv"), frame.outcome, random_state=0)
        model = GaussianNB().fit(X_train, y_train)
        print(frame.head())
        print(f"accuracy for {frame.who[0]}: {model.score(X_test, y_test):.4f}")
        print(f"{frame.who[1]} accuracy: {model.score(X_test, y_test):.4f}")
        """),
}
CRASH = script('float(pd.read_csv("data/loans.csv").who[0])')


def holders(folder):
    def content(path):
        return str(pq.read_table(path).to_pylist()) if path.suffix == ".parquet" else path.read_text()

    return {path.name for path in folder.rglob("*") if path.is_file() and CANARY.search(content(path))}


def test_the_data_folder_holds_no_value_even_where_values_became_column_names(audit_with):
    audited = audit_with(FILES)
    assert len(list(audited.bundle.glob("data/*"))) >= 7
    assert holders(audited.bundle / "data") == set()
    named, bare, *_ = audited.json("data/schema_snapshot.json")["schemas"]
    assert [column["name"] for column in named["columns"]] == list(FRAME)
    assert bare["names_withheld"] == len(FRAME.columns)


def test_the_operator_can_ask_for_values(audit_with):
    audited = audit_with(FILES, include_values=True)
    sample = pq.read_table(audited.bundle / "data/sample_rows.redacted.parquet").to_pylist()
    assert {"source": "source-1", "position": 0, "column": "who", "kind": "text", "value": "Canary0"} in sample
    income = audited.json("data/profile_summary.json")["tables"][0]["columns"][0]
    assert income["values"]["maximum"] == FRAME.income.max()


def test_a_redacted_bundle_holds_no_printed_value_and_verifies_with_the_same_verdict(audit_with):
    files, says = {**FILES, "crash.py": CRASH}, "The test accuracy is 0.99."
    plain, redacted = audit_with(files, says), audit_with(files, says, redact=True)
    assert {"commands.jsonl", "metrics_report.json", "findings.json"} <= holders(plain.bundle)
    assert holders(redacted.bundle) == set()
    assert redacted.json("verdict.json")["score"] == plain.json("verdict.json")["score"]
    assert (redacted.serious, redacted.verdicts) == (plain.serious, plain.verdicts)
    assert auditor.verify(redacted.bundle).gate == plain.gate
    log = (plain.bundle / plain.receipts[0]["stdout"]).read_bytes()
    assert redacted.text(redacted.receipts[0]["stdout"]).startswith(sha256_bytes(log))


@pytest.mark.parametrize("path", ["execution/junit.xml", "reruns/rerun-1/executed_notebooks/a.ipynb"])
def test_redaction_keeps_only_the_digest_of_test_output_and_notebooks(tmp_path, path):
    with WithholdingWriter(tmp_path / "bundle") as writer:
        writer.write(path, "canary")
        assert list(writer.bundle.files()) == [f"{path}.sha256"]
        assert holders(writer.bundle.root) == set()


@pytest.mark.parametrize("option", ["vendor", "include_values"])
def test_redaction_excludes_the_options_that_add_data(tmp_path, option):
    with pytest.raises(AuditError, match="choose one"):
        AuditRequest(out=tmp_path, redact=True, **{option: True})
