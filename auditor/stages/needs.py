"""Looks in the code and the documents for what a failed workflow lacked."""

from auditor.observe.needs import explain_need
from auditor.source.corpus import Corpus
from auditor.stages.context import Audit
from auditor.stages.runs import Command, Run

_LAST_LINES = 3


def explained(audit: Audit, command: Command, run: Run) -> Command:
    receipt = command.receipt
    if receipt.failure is None:
        return command
    streams = [output.text for output in command.outputs if output.printed and not output.site]
    complaint = "\n".join(line for text in streams for line in text[-2000:].strip().split("\n")[-_LAST_LINES:])
    workflow = next(each for each in audit.subject.manifest.plan.workflows if each.name == receipt.name)
    # Without access times, the probe does not see Python read the script that it starts.
    own = {*receipt.files_read, *workflow.scripts}
    touched = own.union(*({*r.files_read, *(file.path for file in r.files_written)} for r in [*run.receipts, receipt]))
    failure = explain_need(receipt.failure, complaint, Corpus(audit.subject.snapshot.tree), own, touched)
    return command.with_failure(audit.redact.record(failure))
