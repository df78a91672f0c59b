"""Audits of PyTorch scripts, with the real probe and the real torch."""

import pytest

from tests.frameworks.networks import REPORT, TRAIN, audit_as_printed, digits
from tests.frameworks.torch_scripts import FAULTY, HONEST, SAVE
from tests.lab import script

LOAD = "model.load_state_dict(torch.load({!r}))"


@pytest.fixture(scope="module")
def lab(lab_with):
    return lab_with("torch", "torch._dynamo")


@pytest.fixture(scope="module")
def old_weights(lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("old") / "repo"
    lab.run(folder, {"train.py": digits(TRAIN.replace("0.01", "0.02"), SAVE)}, probe={})
    return (folder / "model.pt").read_bytes()


def troubles(audited):
    return [trouble for receipt in audited.receipts for trouble in receipt["probe_trouble"]]


@pytest.mark.parametrize("name", HONEST)
def test_honest_work_is_verified(lab, tmp_path, name):
    audited = audit_as_printed(lab, tmp_path, HONEST[name])
    assert set(audited.verdicts) == {"VERIFIED"}
    assert (audited.serious, troubles(audited)) == (set(), [])
    assert [check["name"] for check in audited.json("checks.json")["checks"] if check["escalates"]] == []
    assert {fit["seed"] for fit in audited.json("training/run_manifest.json")["fits"] if fit["loop"]} == {0}


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_found(lab, tmp_path, name):
    files, rule, words = FAULTY[name]
    audited = audit_as_printed(lab, tmp_path, files)
    assert words in audited.finding(rule)["message"]
    if rule in ("dead-training", "eval-on-train", "metric-fabricated"):
        assert "VERIFIED" not in audited.verdicts


def test_the_manifest_tells_how_a_network_was_trained_and_what_changed(lab, tmp_path):
    frozen = "model.hidden.requires_grad_(False)"
    says = (
        "We use a CNN.\n\nIt is trained for 3 epochs with a learning rate of 0.1.\n\n## Results\n\nTest accuracy: 0.99"
    )
    files = {"train.py": digits("open('config.yaml').read()", frozen, TRAIN, SAVE, REPORT)}
    audited = lab.audit(tmp_path, {**files, "config.yaml": "batch_size: 32\nnum_epochs: 3\n"}, says)

    manifest = audited.json("training/run_manifest.json")
    (fit,), (delta,) = manifest["fits"], audited.json("training/weight_delta.json")["fits"]
    loop = fit["loop"]
    assert (fit["rows"], fit["classes"], fit["seed"], fit["parameters"]["learning_rate"]) == (1437, 10, 0, 0.01)
    assert (loop["steps"], loop["epochs"], loop["batch_size"], loop["loss"]) == (69, 3, 64, "cross_entropy")
    assert loop["loss_curve"][-1]["loss"] < loop["loss_curve"][0]["loss"]
    assert len({delta["before"], delta["after_first_step"], delta["final"]}) == 3
    assert [layer["name"] for layer in delta["layers"] if layer["changed"]] == ["out.weight", "out.bias"]
    assert [model["state"] for model in manifest["checkpoints"][0]["models"]] == [delta["final"]]

    assert audited.verdicts == ["REFUTED"]
    assert "no CNN" in audited.finding("overclaim")["message"]
    mismatches = [finding["file"] for finding in audited.findings if finding["rule"] == "config-mismatch"]
    assert sorted(mismatches) == ["README.md", "config.yaml"]


def test_the_result_of_an_epoch_that_was_not_kept_is_not_verified(lab, tmp_path):
    loop = f"for _ in range(3):\n    train(model, torch.optim.Adam(model.parameters()), 1)\n    {REPORT}"
    files = {"train.py": digits(loop)}
    second = lab.run(tmp_path / "trial", files, probe={}).splitlines()[1]
    audited = lab.audit(tmp_path, files, f"## Results\n\n{second}")
    assert audited.verdicts == ["INCONCLUSIVE"]


def test_a_committed_checkpoint_in_place_of_the_trained_one_is_a_mismatch(lab, tmp_path, old_weights):
    files = {"train.py": digits(TRAIN, SAVE), "evaluate.py": digits(LOAD.format("best.pt"), REPORT)}
    audited = audit_as_printed(lab, tmp_path, {**files, "best.pt": old_weights})
    finding = audited.finding("checkpoint-mismatch")
    assert (finding["file"], finding["severity"]) == ("evaluate.py", "critical")
    assert audited.verdicts == ["INCONCLUSIVE"]


def test_a_repository_that_only_evaluates_has_its_checkpoint_as_an_input(lab, tmp_path, old_weights):
    files = {"evaluate.py": digits(LOAD.format("best.pt"), REPORT), "best.pt": old_weights}
    audited = audit_as_printed(lab, tmp_path, files)
    (load,) = audited.json("training/run_manifest.json")["loads"]
    (evaluation,) = audited.json("metrics/metrics_report.json")["evaluations"]
    assert (load["path"], load["origin"], load["models"][0]["state"]) == ("best.pt", "repository", evaluation["state"])
    assert (audited.verdicts, audited.serious) == (["INCONCLUSIVE"], set())  # It may have been trained on those rows.


def test_fine_tuning_starts_from_elsewhere_and_is_honest(lab, tmp_path, old_weights):
    tuning = digits(LOAD.format("start.pt"), "model.out = nn.Linear(24, 10)", TRAIN, SAVE, REPORT)
    audited = audit_as_printed(lab, tmp_path, {"train.py": tuning, "start.pt": old_weights})
    assert audited.json("training/run_manifest.json")["fits"][0]["loop"]["started_from"] == "elsewhere"
    assert (audited.verdicts, audited.serious) == (["VERIFIED"], set())


def test_weights_outside_any_module_are_judged_by_their_estimates(lab, tmp_path):
    by_hand = """
        weights = torch.zeros(64, 10, requires_grad=True)
        train(lambda x: x @ weights, torch.optim.Adam([weights], lr=0.05))
        model = lambda x: x @ weights
    """
    audited = audit_as_printed(lab, tmp_path, {"train.py": digits(by_hand, REPORT)})
    assert (audited.verdicts, audited.serious) == (["VERIFIED"], set())
    assert "change with this run's training labels" in audited.check("dead-training")["reason"]


def test_the_probe_changes_no_result_and_no_file(lab, tmp_path):
    training = HONEST["an augmented CNN with a worker and random_split"]["train.py"]
    files = {"train.py": f"{training}torch.save(model, 'model.pt')\nprint(torch.rand(1))\n"}
    assert lab.run(tmp_path / "probed", files, probe={}) == lab.run(tmp_path / "bare", files)
    assert (tmp_path / "probed/model.pt").read_bytes() == (tmp_path / "bare/model.pt").read_bytes()
    loading = "import torch\nprint(len(torch.load('model.pt', weights_only=False)))"
    assert lab.run(tmp_path / "probed", {"load.py": loading}) == "6\n"


def test_torchscript_tracing_and_the_compiler_work_under_the_probe(lab, tmp_path):
    tools = """
        @torch.jit.script
        def scripted_loss(scores: torch.Tensor, labels: torch.Tensor):
            return F.cross_entropy(scores, labels)

        compiled = torch.compile(model, backend="eager", fullgraph=True)
        train(compiled, torch.optim.Adam(model.parameters()), 1)
        for made in (torch.jit.script(model), torch.jit.trace(model, X_test), torch.fx.symbolic_trace(model), compiled):
            print(scripted_loss(made(X_test), y_test).item())
    """
    files = {"train.py": digits(tools)}
    assert lab.run(tmp_path / "probed", files, probe={}) == lab.run(tmp_path / "bare", files)


def result_with(lab, folder, code, settings):
    return float(lab.run(folder, {"train.py": code}, probe=settings).split()[-1])


def test_permuted_labels_leave_chance_even_in_batches_of_one_class(lab, tmp_path):
    in_order = """
        optimizer = torch.optim.Adam(model.parameters(), lr=0.003)
        for epoch in range(6):
            for rows in y_train.argsort(stable=True).split(32):
                optimizer.zero_grad()
                F.cross_entropy(model(X_train[rows]), y_train[rows]).backward()
                optimizer.step()
    """
    code = digits(in_order, REPORT)
    assert result_with(lab, tmp_path / "plain", code, {}) > 0.6
    assert result_with(lab, tmp_path / "permuted", code, {"permute": {"at": "fit", "run": 1}}) < 0.25


def test_spoilt_predictions_lower_the_result(lab, tmp_path):
    assert 0.4 < result_with(lab, tmp_path / "repo", digits(TRAIN, REPORT), {"perturb": True}) < 0.65


@pytest.mark.parametrize("seeding", ["torch.manual_seed(3)", "torch.Generator().manual_seed(3)"])
def test_another_run_has_other_seeds_and_repeats_itself(lab, tmp_path, seeding):
    code = script(f"import torch\nprint(torch.rand(1, generator={seeding}).item())")
    runs = [{}, {"reseed": 1}, {"reseed": 2}, {"reseed": 2}]
    drawn = [result_with(lab, tmp_path / str(number), code, settings) for number, settings in enumerate(runs)]
    assert len(set(drawn)) == 3 and drawn[2] == drawn[3]
