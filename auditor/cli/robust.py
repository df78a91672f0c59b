from typer import Typer

app = Typer(help="Test whether a result hangs on an arbitrary choice.", rich_markup_mode=None)
