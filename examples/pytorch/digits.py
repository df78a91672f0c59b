"""The data and the network, shared by training and evaluation."""

import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

SEED = 0
CHECKPOINT = "model.pt"


def load_splits():
    X, y = load_digits(return_X_y=True)
    X_rest, X_test, y_rest, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=SEED)
    X_train, X_val, y_train, y_val = train_test_split(X_rest, y_rest, test_size=0.2, stratify=y_rest, random_state=SEED)
    parts = {"train": (X_train, y_train), "validation": (X_val, y_val), "test": (X_test, y_test)}
    return {
        name: TensorDataset(torch.tensor(pixels / 16, dtype=torch.float32).view(-1, 1, 8, 8), torch.tensor(labels))
        for name, (pixels, labels) in parts.items()
    }


class ConvNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(1, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten())
        self.classify = nn.Linear(16 * 4 * 4, 10)

    def forward(self, images):
        return self.classify(self.features(images))


@torch.no_grad()
def accuracy(model, dataset):
    model.eval()
    batches = DataLoader(dataset, batch_size=128)
    return sum((model(images).argmax(1) == labels).sum().item() for images, labels in batches) / len(dataset)
