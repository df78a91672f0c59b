"""Text from the audited repository stays text."""

from markdown_it import MarkdownIt

import auditor
from auditor.report import terminal
from tests.lab import lab_audit

HOSTILE = r"<img src=x> [link](http://example.invalid) ![i](x) | `` \x1b[31m"


def test_markup_and_escape_sequences_are_shown_and_never_obeyed(tmp_path):
    program = f"raise ValueError('{HOSTILE}')  # </code><script>\n"
    audited = lab_audit(tmp_path, {"run.py": program}, "Accuracy is 0.91 &lt;script&gt; \\[a\\](b).")

    html = MarkdownIt().enable("table").render(audited.text("docs/audit_report.md"))
    shown = "\n".join(line.plain for line in terminal.summary(auditor.verify(audited.bundle), everything=True))

    assert "&lt;img src=x&gt;" in html and not [tag for tag in ("<img", "<a ", "<script") if tag in html]
    assert "[link]" in shown and "\x1b" not in shown
