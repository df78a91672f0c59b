"""Trains the network, and saves the epoch that does best on the validation images."""

import torch
from digits import CHECKPOINT, SEED, ConvNet, accuracy, load_splits
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader


def main():
    torch.manual_seed(SEED)
    torch.set_num_threads(1)  # Sums then come out the same with any number of cores.
    data, model = load_splits(), ConvNet()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    best = -1.0
    for epoch in range(1, 9):
        model.train()
        for images, labels in DataLoader(data["train"], batch_size=32, shuffle=True):
            optimizer.zero_grad()
            cross_entropy(model(images), labels).backward()
            optimizer.step()
        score = accuracy(model, data["validation"])
        print(f"epoch {epoch}: validation accuracy {score:.4f}")
        if score > best:
            best = score
            torch.save(model.state_dict(), CHECKPOINT)


if __name__ == "__main__":
    main()
