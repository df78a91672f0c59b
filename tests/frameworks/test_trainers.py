"""Lightning, the Transformers Trainer and Keras, each for real."""

import pytest

from tests.frameworks.networks import audit_as_printed
from tests.frameworks.trainer_scripts import KERAS_EVALUATE, KERAS_TRAIN, LIGHTNING, TRANSFORMERS

KERAS = {"train.py": KERAS_TRAIN, "evaluate.py": KERAS_EVALUATE}
PROJECTS = {
    "lightning": ({"train.py": LIGHTNING}, "out/model.ckpt", "import torch\ntorch.load('out/model.ckpt')"),
    "transformers": (
        {"train.py": TRANSFORMERS},
        "out/model.safetensors",
        "import transformers\ntransformers.BertForSequenceClassification.from_pretrained('out')",
    ),
    "keras": (KERAS, "model.keras", "import keras\nkeras.models.load_model('model.keras')"),
}


@pytest.fixture(scope="module")
def lab(lab_with):
    return lab_with("lightning", "keras", "transformers.trainer", "transformers.models.bert.modeling_bert")


@pytest.mark.parametrize("name", PROJECTS)
def test_a_model_trains_as_without_the_probe_and_its_claims_are_verified(lab, tmp_path, name):
    files, saved, loading = PROJECTS[name]
    without = lab.run(tmp_path / "bare", files).splitlines()[-1]
    says = "The model is trained for 3 epochs with a learning rate of 0.01."
    audited = audit_as_printed(lab, tmp_path, files, says)

    assert audited.text(audited.receipts[-1]["stdout"]).splitlines()[-1] == without
    lab.run(tmp_path / "trial", {"load.py": loading})
    assert [claim["verdict"] for claim in audited.claims] == ["VERIFIED"] * 3
    assert audited.serious == set()
    manifest = audited.json("training/run_manifest.json")
    (checkpoint,) = [file for file in manifest["checkpoints"] if file["path"] == saved]
    assert {model["fit"] for model in checkpoint["models"]} == {"fit-1"}
    assert [(load["path"], load["origin"]) for load in manifest["loads"]] == [(saved, "run")]


def test_running_statistics_do_not_make_a_keras_model_trained(lab, tmp_path):
    audited = lab.audit(tmp_path, {"train.py": KERAS_TRAIN.replace("Adam(0.01)", "SGD(0.0)")})
    assert "learning rate of 0" in audited.finding("dead-training")["message"]


def test_keras_without_a_seed_is_unseeded(lab, tmp_path):
    files = {**KERAS, "train.py": KERAS_TRAIN.replace("keras.utils.set_random_seed(0)", "")}
    assert "weight initialisation" in lab.audit(tmp_path, files).finding("unseeded")["message"]


@pytest.mark.parametrize(
    ("settings", "low", "high"), [({"permute": {"at": "fit", "run": 1}}, 0, 0.3), ({"perturb": True}, 0.3, 0.65)]
)
def test_challenges_reach_keras(lab, tmp_path, settings, low, high):
    assert low < float(lab.run(tmp_path / "repo", KERAS, probe=settings).split()[-1]) < high
