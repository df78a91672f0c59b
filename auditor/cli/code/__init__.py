from typer import Typer

from auditor.cli.code import reuse, review, scan, verify_fix

app = Typer(help="Find drift in a project's code, review it and prove the fix.", rich_markup_mode=None)
app.command()(scan.scan)
app.command()(review.review)
app.command()(verify_fix.verify_fix)
app.command()(reuse.reuse)
