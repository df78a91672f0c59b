import torch
from digits import ConvNet, load_splits


def test_the_splits_cover_the_data():
    assert {name: len(part) for name, part in load_splits().items()} == {"train": 1149, "validation": 288, "test": 360}


def test_the_network_scores_ten_classes():
    assert ConvNet()(torch.zeros(5, 1, 8, 8)).shape == (5, 10)
