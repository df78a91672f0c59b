"""What the holder of a key could make of a bundle: a perfect chain over changed evidence."""

import json

from auditor.attest import envelope, predicates, statement
from auditor.attest.keys import load_signing_key
from auditor.attest.link import link_path
from auditor.attest.seal import Sealer, steps_for
from auditor.bundle import paths
from auditor.bundle.writer import BundleWriter
from auditor.records.base import Level


def in_json(edit):
    def edited(content):
        edit(record := json.loads(content))
        return json.dumps(record).encode()

    return edited


def in_statements(edit, key=None):
    """`edit` changes the list of Statements, which are then signed again."""

    def edited(content):
        edit(said := [json.loads(envelope.parse(line).payload) for line in content.splitlines()])
        signer = load_signing_key(key)
        return b"".join(statement.sign(statement.Statement.model_validate(each), signer) for each in said)

    return edited


def signed_again(bundle, out, edits=None, key=None):
    """`edits` maps a path to a function of its content, which returns None to leave the file out."""
    manifest = json.loads((bundle / paths.MANIFEST).read_text())
    level, signer = Level(manifest["level"]), load_signing_key(key)
    with BundleWriter(out) as writer:
        sealer = Sealer(writer, signer, level)
        sealer.audit_id, sealer.created = manifest["audit_id"], manifest["created"]
        for step in steps_for(level):
            for name in (file["path"] for file in manifest["files"] if file["step"] == step):
                content = (bundle / name).read_bytes()
                if name == paths.STATEMENTS:
                    content = in_statements(_naming_the_new_links(writer.bundle, level, signer), key)(content)
                if (content := (edits or {}).get(name, bytes)(content)) is not None:
                    writer.write(name, content)
            sealer.seal(step)
        writer.publish()
    return out


def _naming_the_new_links(bundle, level, signer):
    def edit(said):
        links = [link_path(step, signer.public_key.keyid) for step in steps_for(level)[:-1]]
        (summary,) = [each["predicate"] for each in said if each["predicateType"] == predicates.SUMMARY]
        summary["inputAttestations"] = [{"uri": link, "digest": {"sha256": bundle.digest(link)}} for link in links]

    return edit
