"""The Statements and the ML-BOM of a real audit, read by schemas and tools that others wrote."""

import json
import zipfile

import jsonschema
import pytest

import auditor
from auditor.attest import envelope, keys, predicates
from auditor.bundle import paths
from tests.attest.audits import command
from tests.attest.forgery import in_json, in_statements, signed_again
from tests.attest.stock import cosign_verify, in_toto_verify
from tests.projects import ROOT, git

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def said(honest):
    payloads = (
        json.loads(envelope.parse(line.encode()).payload) for line in honest.text(paths.STATEMENTS).splitlines()
    )
    return {each["predicateType"]: each for each in payloads}


@pytest.fixture(scope="module")
def model(honest):
    (checkpoint,) = honest.json(paths.RUN_MANIFEST)["checkpoints"]
    return {"name": checkpoint["path"], "digest": {"sha256": checkpoint["sha256"]}}


def test_the_verdict_comes_first_and_follows_its_schema(honest, said, model):
    schema = json.loads((ROOT / "attestations/verdict-v1.schema.json").read_text())
    verdict = said[predicates.VERDICT]

    jsonschema.validate(verdict["predicate"], schema | {"additionalProperties": False})
    assert list(said)[:2] == [schema["$id"], predicates.SUMMARY]
    assert (verdict["predicate"]["gate"], verdict["subject"][-1]) == (honest.gate, model)


def test_the_provenance_leads_from_the_commit_and_the_data_to_the_model(honest, said, model):
    provenance = said[predicates.PROVENANCE]
    definition = provenance["predicate"]["buildDefinition"]
    source, *others = definition["resolvedDependencies"]

    assert provenance["subject"] == [model]
    assert source["digest"]["gitCommit"] == git(honest.repo, "rev-parse", "HEAD")
    assert {line.split()[0] for line in honest.text(paths.DATA_HASHES).splitlines()} <= {
        each["digest"]["sha256"] for each in others
    }
    assert [each["name"] for each in definition["externalParameters"]["commands"]] == ["train"]
    assert honest.check("signed-provenance")["status"] == "passed"


def test_the_summary_and_the_test_result_say_passed(said):
    assert said[predicates.SUMMARY]["predicate"]["verificationResult"] == "PASSED"
    assert said[predicates.TEST_RESULT]["predicate"]["result"] == "PASSED"


def test_the_ml_bom_ties_each_claim_to_its_model_and_that_to_its_data(honest, said, model):
    bom = honest.json(paths.ML_BOM)
    components = {component["bom-ref"]: component for component in bom["components"]}
    (trained,) = [each for each in components.values() if each["type"] == "machine-learning-model"]
    card = trained["modelCard"]

    assert trained["hashes"][0]["content"] == model["digest"]["sha256"]
    assert [components[each["ref"]]["type"] for each in card["modelParameters"]["datasets"]] == ["data"]
    assert ("accuracy", "0.84") in {(m["type"], m["value"]) for m in card["quantitativeAnalysis"]["performanceMetrics"]}
    about_it = [claim for claim in bom["declarations"]["claims"] if claim["target"] == trained["bom-ref"]]
    assert [claim["reasoning"].partition(":")[0] for claim in about_it] == honest.verdicts
    assert said[predicates.BOM]["predicate"] == bom


def test_the_ml_bom_follows_the_cyclonedx_schema(honest):
    from cyclonedx.schema import SchemaVersion
    from cyclonedx.validation.json import JsonStrictValidator

    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(honest.text(paths.ML_BOM)) is None


def _component(bom, kind):
    return next(each for each in bom["components"] if each["type"] == kind)


def _metric(bom):
    return _component(bom, "machine-learning-model")["modelCard"]["quantitativeAnalysis"]["performanceMetrics"][0]


FALSE_STATEMENTS = {
    r"predicate\.score": lambda said: said[0]["predicate"].update(score=101),
    r"predicate\.verifiedLevels": lambda said: said[1]["predicate"].update(verifiedLevels=["SLSA_BUILD_LEVEL_3"]),
    "does not vouch for": lambda said: said[2]["subject"][0].update(digest={"sha256": "0" * 64}),
    "lacks the statement https://slsa.dev/provenance/v1": lambda said: said.pop(2),
}
FALSE_BOMS = {
    "other packages": lambda bom: bom["components"].pop(0),
    "a digest that the evidence does not": lambda bom: _component(bom, "data")["hashes"][0].update(content="0" * 64),
    "not recomputed": lambda bom: _metric(bom).update(value="0.9999"),
    "another verdict": lambda bom: bom["declarations"]["claims"][0].update(reasoning="SPLENDID: it is"),
}
FALSEHOODS = {
    **{cause: {paths.STATEMENTS: in_statements(edit)} for cause, edit in FALSE_STATEMENTS.items()},
    **{cause: {paths.ML_BOM: in_json(edit)} for cause, edit in FALSE_BOMS.items()},
    r"jsonl is missing": {paths.STATEMENTS: lambda content: None},
}


@pytest.mark.parametrize("cause", FALSEHOODS)
def test_a_statement_that_the_bundle_does_not_bear_out_is_refused_even_from_a_trusted_signer(honest, tmp_path, cause):
    with pytest.raises(auditor.EvidenceError, match=cause):
        auditor.verify(signed_again(honest.bundle, tmp_path / "forged", FALSEHOODS[cause]))


def test_what_a_later_release_adds_to_the_statements_is_passed_over(honest, tmp_path):
    def add(said):
        said[0]["predicate"]["carbon"] = 3
        said.append(said[0] | {"predicateType": "urn:mlaudit:weather:v1"})

    later = signed_again(honest.bundle, tmp_path / "later", {paths.STATEMENTS: in_statements(add)})
    assert auditor.verify(later).gate == honest.gate


def test_a_compliance_zip_is_verified_and_shown_as_it_is(honest, tmp_path):
    with zipfile.ZipFile(tmp_path / "audit.zip", "w") as archive:
        for file in honest.bundle.rglob("*"):
            archive.write(file, f"bundle/{file.relative_to(honest.bundle)}")

    verified = json.loads(command("attest", "verify", tmp_path / "audit.zip", "--json").stdout)

    assert (verified["gate"], verified["bundle"]) == ("PASS", str(tmp_path / "audit.zip"))
    assert command("attest", "show", tmp_path / "audit.zip").stdout.startswith("PASS")


def test_verify_says_what_an_artifact_was_to_the_run(honest):
    (data,) = honest.repo.rglob("*.csv")
    assert f"Verified: {data} is {data.relative_to(honest.repo)}, which the run only read" in (
        command("attest", "verify", honest.bundle, "--artifact", data).stdout
    )


def test_stock_tools_verify_the_links_and_the_verdict(honest, tmp_path):
    public = keys.own_key_files()[1]
    (tmp_path / "verdict.dsse").write_text(honest.text(paths.STATEMENTS).splitlines()[0])
    options = ["--key", public, "--signature", tmp_path / "verdict.dsse", "--insecure-ignore-tlog"]

    assert in_toto_verify(honest.bundle, public).returncode == 0
    accepted = cosign_verify(*options, "--type", predicates.VERDICT, honest.bundle / paths.VERDICT)
    assert accepted.returncode == 0, accepted.stderr
    assert cosign_verify(*options, "--type", predicates.VERDICT, honest.bundle / paths.CHECKS).returncode == 1
