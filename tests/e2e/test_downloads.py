"""How later runs repeat a workflow that was allowed the network."""

import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.projects import write_files

IF_MISSING = "if not os.path.exists('rows.csv'):\n    urlretrieve(URL, 'rows.csv')\n"
ALWAYS = "urlretrieve(URL, 'rows.csv')\n"
READ = "rows = open('rows.csv').read()\n"
# Training in a framework that the probe does not know, with no seed.
TRAIN = "weight = int.from_bytes(os.urandom(4), 'big') / 2**32\n"
SAVE = "open('model.bin', 'w').write(str(weight))\n"
LOAD = "weight = float(open('model.bin').read())\n"
LOAD_OR_TRAIN = f"if os.path.exists('model.bin'):\n    {LOAD}else:\n    {TRAIN}    {SAVE}"
REPORT = "print(f'Test accuracy: {weight:.8f}')\n"


@pytest.fixture
def online(repository, audit, tmp_path):
    """Audits the named scripts, of which the first may use the network. Gives the number of downloads too."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    served = write_files(tmp_path / "served", {"rows.csv": "a,b"})
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        start = f"import os\nfrom urllib.request import urlretrieve\nURL = 'http://127.0.0.1:{server.server_port}/rows.csv'\n"

        def audited(**scripts):
            config = {"workflows": [{"name": name, "command": f"python {name}.py"} for name in scripts]}
            files = {f"{name}.py": start + script for name, script in scripts.items()}
            repo = repository(files | {"mlaudit.yaml": json.dumps(config)})
            options = ["--level", "standard", "--allow-network", next(iter(scripts))]
            return audit(repo, *options, env={"no_proxy": "127.0.0.1"}), len(requests)

        yield audited
        server.shutdown()


def second_receipt(audited):
    return json.loads(audited.text("reruns/rerun-1/commands.jsonl").splitlines()[0])


@pytest.mark.parametrize(
    ("script", "how", "downloads"),
    [
        (IF_MISSING + READ + TRAIN + SAVE + REPORT, "offline", 1),
        (ALWAYS + READ + TRAIN + REPORT, "network", 2),
        (
            IF_MISSING + READ + LOAD_OR_TRAIN + REPORT,
            "network",
            2,
        ),
    ],
    ids=["downloads once", "downloads each time", "would reuse its model"],
)
def test_unseeded_training_that_downloads_really_runs_again(online, script, how, downloads):
    audited, made = online(train=script)

    again = second_receipt(audited)
    assert (audited.receipts[0]["later_runs"], made) == (how, downloads)
    assert (again["network"], again["replayed"]) == (how == "network", False)
    assert "rerun-mismatch" in audited.serious


def test_a_result_that_may_come_from_a_replayed_workflow_is_not_repeated(online):
    audited, made = online(fetch=ALWAYS + TRAIN + SAVE, evaluate=LOAD + REPORT)

    assert (audited.receipts[0]["later_runs"], second_receipt(audited)["replayed"], made) == ("replayed", True, 1)
    assert audited.check("rerun-mismatch")["status"] == audited.check("network-required")["status"] == "skipped"
