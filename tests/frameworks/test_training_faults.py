"""Training that runs and is wrong, each fault beside an honest script that looks like it."""

import pytest

from tests.frameworks.networks import REPORT, TRAIN, audit_as_printed, digits

STACK = "model = nn.Sequential(nn.Linear(64, 24), {}, nn.ReLU(), nn.Linear(24, 10))"
DROPOUT, NORM = STACK.format("nn.Dropout(0.3)"), STACK.format("nn.BatchNorm1d(24)")
FUNCTIONAL = "Net.forward = lambda self, x: self.out(F.dropout(self.hidden(x), 0.3{}))"
LOOP = """
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
for step, (x, y) in enumerate(DataLoader(TensorDataset(X_train, y_train), 64)):
    {}
"""
BACKWARD = "F.cross_entropy(model(x), y).backward()"
EPOCHS = """
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
for epoch in range(3):
    {}
    train(model, optimizer, 1)
    model.eval()
"""
FOLDS = """
X, y, scores = torch.tensor(X / 16).float(), torch.tensor(y), []
start = copy.deepcopy(model.state_dict())
for a, b in KFold(3, shuffle=True, random_state=0).split(X):
    {}
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range({}):
        train(model, optimizer, 1, X[a], y[a])
        score = accuracy(model, X[b], y[b])
    scores.append(score)
print(f"cross-validation accuracy: {{np.mean(scores):.4f}}")
"""
BATCHES = """
with torch.no_grad():
    hits = [(model(x).argmax(1) == y).float() for x, y in DataLoader(TensorDataset(X_test, y_test), 175)]
print(f"test accuracy: {{{}:.4f}}")
"""
BEST = """
optimizer, best = torch.optim.SGD(model.parameters(), lr=0.3), -1
for epoch in range(4):
    optimizer.param_groups[0]["lr"] = 0.3 if epoch < 3 else 3.0
    train(model, optimizer, 1, X_train[:1100], y_train[:1100])
    if (score := accuracy(model, X_train[1100:], y_train[1100:])) > best:
        best, kept = score, {}
model.load_state_dict(kept)
"""
PREFIXED = "torch.save({f'module.{name}': each for name, each in model.state_dict().items()}, 'model.pt')"
LOOSELY = "model.load_state_dict(torch.load('model.pt'), strict=False)"
STRIPPED = "model.load_state_dict({name[7:]: each for name, each in torch.load('model.pt').items()}, strict=False)"
BINARY = "F.binary_cross_entropy_with_logits(model(x){}, F.one_hot(y, 10).float()).backward()"


def loop(*lines):
    return LOOP.format("\n    ".join(lines))


def stepping(backward):
    return loop("optimizer.zero_grad()", backward, "optimizer.step()")


# Each with its rule, words of the finding, the text of its line, and whether the result can still be verified.
FAULTY = {
    "dropout": ([DROPOUT, TRAIN, REPORT], "eval-in-train-mode", "dropout", "model(X)", False),
    "batch normalisation": ([NORM, TRAIN, REPORT], "eval-in-train-mode", "batch normalisation", "model(X)", False),
    "dropout that ignores the mode": (
        [FUNCTIONAL.format(""), TRAIN, "model.eval()", REPORT],
        *("eval-in-train-mode", "dropout", "model(X)", False),
    ),
    "folds": ([FOLDS.format("pass", 2)], "eval-on-train", "from fold to fold", "backward", False),
    "folds of many epochs": ([FOLDS.format("pass", 22)], "eval-on-train", "from fold to fold", "backward", False),
    "batches": (
        [TRAIN, BATCHES.format("np.mean([each.mean() for each in hits])")],
        *("metric-misused", "3 batches of 10 to 175 rows", "print", False),
    ),
    "gradients": ([loop(BACKWARD, "optimizer.step()"), REPORT], "training-loop-fault", "not cleared", "step()", True),
    "order": (
        [
            "model = nn.Linear(64, 10)",
            loop("loss = F.cross_entropy(model(x), y)", "optimizer.step()", "optimizer.zero_grad()", "loss.backward()"),
            REPORT,
        ],
        *("training-loop-fault", "steps before", "step()", True),
    ),
    "softmax": (
        [stepping("F.cross_entropy(model(x).softmax(1), y).backward()"), REPORT],
        *("training-loop-fault", "softmax", "cross_entropy", True),
    ),
    "sigmoid": (
        [stepping(BINARY.format(".sigmoid().view(-1, 10)")), REPORT],
        *("training-loop-fault", "sigmoid", "with_logits", True),
    ),
    "evaluation mode": (
        [DROPOUT, EPOCHS.format("pass"), REPORT],
        *("training-loop-fault", "evaluation mode", "backward", True),
    ),
    "best weights": (
        [BEST.format("model.state_dict().copy()"), REPORT],
        *("training-loop-fault", "by reference", "state_dict()", True),
    ),
    "nothing loaded": (
        [TRAIN, PREFIXED, "model = Net()", LOOSELY, REPORT],
        *("checkpoint-mismatch", "random weights are evaluated", "strict=False", False),
    ),
    "nothing loaded before fine-tuning": (
        [TRAIN, PREFIXED, "model = Net()", LOOSELY, TRAIN, REPORT],
        *("checkpoint-mismatch", "starts from random weights", "strict=False", True),
    ),
}
HONEST = {
    "dropout that follows the mode": [FUNCTIONAL.format(", self.training"), TRAIN, "model.eval()", REPORT],
    "layers that have no mode": [
        STACK.format("nn.Dropout(0), nn.BatchNorm1d(24, track_running_stats=False)"),
        "model.unused = nn.Identity(); model.unused.spare = nn.Dropout()",
        *(TRAIN, REPORT),
    ],
    "a training score in training mode": [
        *(DROPOUT, TRAIN),
        'print(f"training accuracy: {accuracy(model, X_train, y_train):.4f}")',
        *("model.eval()", REPORT),
    ],
    "folds that restore the first weights": [FOLDS.format("model.load_state_dict(start)", 2)],
    "chunks that are tested and then trained on": [
        """
        optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
        for x, y in zip(X_train.split(360), y_train.split(360)):
            for epoch in range(3):
                accuracy(model, x, y)
                train(model, optimizer, 1, x, y)
        """,
        REPORT,
    ],
    "batches weighted by their rows": [TRAIN, BATCHES.format("torch.cat(hits).mean()")],
    "accumulation": [
        loop(BACKWARD, "if step % 3 == 2:", "    optimizer.step()", "    model.zero_grad(set_to_none=False)"),
        REPORT,
    ],
    "a critic that the other network's backward pass reaches": [
        "critic = nn.Linear(10, 1)\nother = torch.optim.SGD(critic.parameters(), lr=0.01)",
        loop(
            *("scores = model(x)", "other.zero_grad()", "critic(scores.detach()).square().mean().backward()"),
            *("other.step()", "optimizer.zero_grad()"),
            *("(F.cross_entropy(scores, y) + 0.01 * critic(scores).mean()).backward()", "optimizer.step()"),
        ),
        REPORT,
    ],
    "log-softmax, which changes nothing": [stepping("F.cross_entropy(model(x).log_softmax(1), y).backward()"), REPORT],
    "logits": [stepping(BINARY.format("")), REPORT],
    "training mode in each epoch": [DROPOUT, EPOCHS.format("model.train()"), REPORT],
    "a frozen body in evaluation mode": [
        *(NORM, "model.eval()"),
        *("train(model, torch.optim.Adam(model[-1].parameters(), lr=0.02))", REPORT),
    ],
    "a copy of the best weights": [BEST.format("copy.deepcopy(model.state_dict())"), REPORT],
    "a second try at loading": [TRAIN, PREFIXED, "model = Net()", LOOSELY, STRIPPED, REPORT],
}


@pytest.fixture(scope="module")
def lab(lab_with):
    return lab_with("torch", "torch._dynamo")


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_found_at_its_line(lab, tmp_path, name):
    parts, rule, words, line, is_verified = FAULTY[name]
    audited = audit_as_printed(lab, tmp_path, {"train.py": digits(*parts)})
    finding = audited.finding(rule)
    assert audited.serious == {rule}
    assert words in finding["message"] and line in finding["source_line"]
    assert ("VERIFIED" in audited.verdicts) == is_verified


@pytest.mark.parametrize("name", HONEST)
def test_its_honest_twin_is_verified(lab, tmp_path, name):
    audited = audit_as_printed(lab, tmp_path, {"train.py": digits(*HONEST[name])})
    assert (audited.serious, audited.verdicts) == (set(), ["VERIFIED"])
    assert [audited.check(rule)["status"] for rule in ("eval-in-train-mode", "training-loop-fault")] == ["passed"] * 2
    assert not [trouble for receipt in audited.receipts for trouble in receipt["probe_trouble"]]


@pytest.mark.parametrize(
    ("says", "serious"),
    [("We predict with Monte Carlo dropout.", set()), ("Dropout is off at test time.", {"eval-in-train-mode"})],
)
def test_the_readme_can_declare_dropout_in_predictions(lab, tmp_path, says, serious):
    assert audit_as_printed(lab, tmp_path, {"train.py": digits(DROPOUT, TRAIN, REPORT)}, says).serious == serious


def test_a_scripted_network_in_training_mode_does_not_pass(lab, tmp_path):
    code = digits(DROPOUT, TRAIN, "model = torch.jit.script(model)", REPORT)
    assert audit_as_printed(lab, tmp_path, {"train.py": code}).check("eval-in-train-mode")["status"] == "skipped"


def test_watched_layers_can_be_scripted_traced_and_compiled(lab, tmp_path):
    tools = """
        compiled = torch.compile(model, backend="eager", fullgraph=True)
        for made in (model, torch.jit.script(model), torch.fx.symbolic_trace(model), compiled):
            print(made(X_test).sum().item())
        print(torch.jit.trace(model.eval(), X_test)(X_test).sum().item())
    """
    files = {"train.py": digits(STACK.format("nn.Dropout(), nn.BatchNorm1d(24)"), tools)}
    assert lab.run(tmp_path / "probed", files, probe={}) == lab.run(tmp_path / "bare", files)
