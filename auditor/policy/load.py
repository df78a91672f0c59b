"""Finds and reads a policy."""

from pathlib import Path

from auditor.errors import AuditError, InputError
from auditor.files import decode
from auditor.locations import shipped
from auditor.policy.model import Policy
from auditor.yamlfile import load_yaml_record

_LARGEST_POLICY = 2**20


def builtin_policies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("policies").glob("*.yaml"))}


def load_policy(name_or_path: str) -> tuple[Policy, bytes]:
    """A policy, and its bytes for the bundle.

    A built-in name wins over a file, so that an audited repository cannot supply its own `default`.
    """
    builtin = builtin_policies()
    try:
        with builtin.get(name_or_path, Path(name_or_path)).open("rb") as file:
            data = file.read(_LARGEST_POLICY + 1)
    except FileNotFoundError as error:
        choices = f"give a file or one of: {', '.join(builtin)}"
        raise AuditError(f"no such policy: {name_or_path}; {choices}") from error
    except OSError as error:
        raise AuditError(f"cannot read the policy {name_or_path}: {error.strerror}") from error
    return parse_policy(data, name_or_path), data


def parse_policy(data: bytes, file_name: str = "policy.yaml") -> Policy:
    if len(data) > _LARGEST_POLICY:
        raise InputError(file_name, None, "the policy is larger than 1 MiB")
    text = decode(data)
    if all(line.partition("#")[0].strip() in ("", "---", "{}") for line in text.splitlines()):
        raise InputError(file_name, None, "the policy is empty")
    return load_yaml_record(text, file_name, Policy)
