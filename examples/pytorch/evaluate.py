"""Scores the saved network on the test images."""

import torch
from digits import CHECKPOINT, ConvNet, accuracy, load_splits


def main():
    model = ConvNet()
    model.load_state_dict(torch.load(CHECKPOINT, weights_only=True))
    print(f"test accuracy: {accuracy(model, load_splits()['test']):.4f}")


if __name__ == "__main__":
    main()
