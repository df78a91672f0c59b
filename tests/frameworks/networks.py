"""Pieces of PyTorch scripts."""

from tests.lab import script

TORCH = """
import copy, torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Dataset, Subset, TensorDataset, random_split
torch.manual_seed(0)
"""
DIGITS = """
X, y = datasets.load_digits(return_X_y=True)
parts = train_test_split(X / 16, y, test_size=0.2, random_state=0)
X_train, X_test = (torch.tensor(part, dtype=torch.float32) for part in parts[:2])
y_train, y_test = (torch.tensor(part) for part in parts[2:])
"""
NET = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden, self.out = nn.Linear(64, 24), nn.Linear(24, 10)

    def forward(self, x):
        return self.out(F.relu(self.hidden(x)))

def train(model, optimizer, epochs=3, X=None, y=None):
    X, y = (X_train, y_train) if X is None else (X, y)
    for _ in range(epochs):
        for rows in torch.randperm(len(y)).split(64):
            optimizer.zero_grad()
            F.cross_entropy(model(X[rows]), y[rows]).backward()
            optimizer.step()

def accuracy(model, X, y):
    with torch.no_grad():
        return (model(X).argmax(1) == y).float().mean().item()

model = Net()
"""
TRAIN = "train(model, torch.optim.Adam(model.parameters(), lr=0.01))"
REPORT = 'print(f"test accuracy: {accuracy(model, X_test, y_test):.4f}")'


def digits(*parts):
    """A script that has the digits, split, and an untrained `model`."""
    return script(TORCH, DIGITS, NET, *parts)


def audit_as_printed(lab, folder, files, says="", **options):
    """Audits with a README that repeats the last line that the scripts print."""
    result = lab.run(folder / "trial", files, probe={}).splitlines()[-1]
    return lab.audit(folder, files, f"{says}\n\n## Results\n\n{result}", **options)
