"""Small policies, checks and findings."""

from auditor.policy.load import load_policy
from auditor.policy.model import Policy
from auditor.records.verdict import Check, Finding

DEFAULT = load_policy("default")[0]


def policy(**changes):
    return Policy.model_validate(DEFAULT.model_dump(by_alias=True) | changes)


def waiver(rule, **fields):
    return {"rule": rule, "owner": "Data team", "reason": "Known", "expires": "2030-01-31"} | fields


def check(name, category="code", status="passed", **fields):
    return Check(name=name, title=name, category=category, status=status, **fields)


def finding(rule, severity, category="code", **fields):
    return Finding(rule=rule, severity=severity, category=category, **{"message": ""} | fields)
