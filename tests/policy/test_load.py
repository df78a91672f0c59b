import pytest

from auditor.errors import AuditError, InputError
from auditor.policy.load import builtin_policies, load_policy, parse_policy

DEFAULT = load_policy("default")[1].decode()


@pytest.mark.parametrize("name", builtin_policies())
def test_a_built_in_policy_bears_its_name_and_parses_again_from_its_bytes(name):
    policy, data = load_policy(name)
    assert policy.name == name
    assert parse_policy(data) == policy


def test_a_file_is_loaded_with_its_exact_bytes(tmp_path):
    data = DEFAULT.replace("pass: 80", "pass: 95").replace("\n", "\r\n").encode("utf-8-sig")
    (tmp_path / "strict.yaml").write_bytes(data)
    policy, kept = load_policy(str(tmp_path / "strict.yaml"))
    assert (policy.thresholds.passing, kept) == (95, data)


def test_a_file_in_the_current_folder_cannot_pose_as_a_built_in_policy(tmp_path, monkeypatch):
    (tmp_path / "default").write_text(DEFAULT.replace("pass: 80", "pass: 70"))
    monkeypatch.chdir(tmp_path)
    assert load_policy("default")[0].thresholds.passing == 80


def test_an_unknown_name_lists_the_built_in_ones():
    with pytest.raises(AuditError, match=r"no such policy: defualt; .*default"):
        load_policy("defualt")


def test_a_folder_is_not_a_policy(tmp_path):
    with pytest.raises(AuditError, match="cannot read the policy"):
        load_policy(str(tmp_path))


@pytest.mark.parametrize("data", [b"", b"# to do\n", b"---\n{}\n"])
def test_an_empty_policy_is_an_error(data):
    with pytest.raises(InputError, match="the policy is empty"):
        parse_policy(data)


@pytest.mark.parametrize(
    ("right", "wrong", "line_of", "cause"),
    [
        ("tolerance_ceiling:", "tolerance_cieling:", "tolerance_cieling", "did you mean 'tolerance_ceiling'"),
        ("version: 1", "version: 2", "version", "should be 1"),
        ("  security: 5", "  securty: 5", "securty", "securty"),
        ("  security: 5\n", "", "weights:", "no weight for security"),
        ("  code: 15", "  code: -1", "code:", "greater than or equal to 0"),
        ("  code: 15", "  code: .inf", "code:", "finite"),
        ("pass: 80", "pass: 60", "thresholds:", "conditional is above pass"),
        ("pass: 80", "pass: yes", "pass:", "integer"),
        ("minor: 0.1", "minor: 0.9", "penalties:", "a graver finding"),
        ("min_score: 0}", "min_score: 5}", "bands:", "must start at 0"),
        ("min_score: 50", "min_score: 20", "bands:", "above the one before"),
    ],
)
def test_a_mistake_is_reported_with_its_line(right, wrong, line_of, cause):
    text = DEFAULT.replace(right, wrong)
    line = text[: text.index(line_of)].count("\n") + 1
    with pytest.raises(InputError, match=rf"^mine\.yaml:{line}: .*{cause}"):
        parse_policy(text.encode(), "mine.yaml")
