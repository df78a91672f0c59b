import json
import random
import string

from tests.projects import REQUIREMENTS

README = "# Demo\n\n```bash\npython train.py\n```\n"
TOKEN = "".join(random.Random(1).choices(string.ascii_letters, k=24)) + "7"


def test_a_quick_audit_finds_what_was_invented_without_training(repository, audit, tmp_path):
    advisory = {"package": {"ecosystem": "PyPI", "name": "joblib"}, "ranges": [{"events": [{"introduced": "0"}]}]}
    (tmp_path / "osv.json").write_text(json.dumps({"id": "TEST-1", "affected": [advisory]}))
    files = {
        "README.md": README,
        "requirements.txt": REQUIREMENTS,
        "train.py": """
            import joblib
            from steps import clean

            while True:
                joblib.dump(clean([]), "model.pkl", compression=3)
        """,
        "steps.py": "def clean(rows):\n    pass\n\n\ndef plot():\n    import seaborn\n",
        "model.pkl": b"cos\ngetpid\n)R.",
    }
    repo = repository(files)
    first = audit(repo, "--advisories", tmp_path / "osv.json")
    rules = {"unknown-symbol", "undeclared-import", "stub-in-critical-path", "unsafe-pickle", "vulnerable-dependency"}
    assert (first.gate, first.serious) == ("FAIL", rules)
    symbol = first.finding("unknown-symbol")
    assert (symbol["severity"], symbol["line"], symbol["fix"]) == ("critical", 5, "did you mean `compress`?")
    assert first.check("workflow-failed")["status"] == "passed"

    again = audit(repo)
    assert again.json("execution/inspection.json")["receipt"] is None
    assert again.finding("unknown-symbol") == symbol


def test_a_script_that_cannot_start_fails_a_quick_audit(repository, audit):
    audited = audit(repository({"README.md": README, "train.py": "import json\nimport helpers\n"}))
    assert (audited.serious, audited.finding("workflow-failed")["line"]) == ({"workflow-failed"}, 2)


def test_a_secret_reaches_no_file_of_the_bundle_and_is_not_vendored(repository, audit):
    repo = repository({"README.md": README, "train.py": f"api_key = '{TOKEN}'\nprint('using', api_key)\n"})
    audited = audit(repo, "--level", "standard")
    assert audited.finding("secret-committed")["line"] == 1
    assert "using [redacted]" in audited.text("execution/train.stdout.txt")
    assert not [path for path in audited.files if TOKEN.encode() in path.read_bytes()]
    assert TOKEN not in audited.process.stdout + audited.process.stderr

    refused = audit(repo, "--vendor").process
    assert refused.returncode == 2 and "train.py:1" in refused.stderr
