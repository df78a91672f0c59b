"""Honest projects on Lightning, the Transformers Trainer and Keras."""

from tests.frameworks.networks import DIGITS, TORCH
from tests.lab import script

LIGHTNING = script(
    TORCH,
    DIGITS,
    """
    import lightning as L
    from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint
    from torchmetrics import Accuracy

    class Classifier(L.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = nn.Sequential(nn.Linear(64, 24), nn.ReLU(), nn.Linear(24, 10))
            self.accuracy = Accuracy("multiclass", num_classes=10)

        def training_step(self, batch):
            return F.cross_entropy(self.net(batch[0]), batch[1])

        def validation_step(self, batch):
            self.log("val_loss", F.cross_entropy(self.net(batch[0]), batch[1]))

        def test_step(self, batch):
            self.accuracy(self.net(batch[0]), batch[1])
            self.log("accuracy", self.accuracy)

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters(), lr=0.01)

    fitting, validation = random_split(TensorDataset(X_train, y_train), [0.8, 0.2])
    callbacks = [ModelCheckpoint("out", "model", monitor="val_loss"), EarlyStopping("val_loss")]
    trainer = L.Trainer(max_epochs=3, callbacks=callbacks, logger=False, enable_progress_bar=False)
    trainer.fit(Classifier(), DataLoader(fitting, 64, shuffle=True), DataLoader(validation, 64))
    best = Classifier.load_from_checkpoint("out/model.ckpt")
    (result,) = trainer.test(best, DataLoader(TensorDataset(X_test, y_test), 64), verbose=False)
    print(f"test accuracy: {result['accuracy']:.4f}")
    """,
)

TRANSFORMERS = script(
    TORCH,
    """
    from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments

    class Pixels(Dataset):
        def __init__(self, X, y):
            self.encodings, self.labels = {"input_ids": torch.tensor(X[:, 16:48]).long()}, y.tolist()

        def __len__(self):
            return len(self.labels)

        def __getitem__(self, i):
            return {"input_ids": self.encodings["input_ids"][i], "labels": self.labels[i]}

    X, y = datasets.load_digits(n_class=3, return_X_y=True)
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    size = dict(hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=1)
    model = BertForSequenceClassification(BertConfig(vocab_size=17, num_labels=3, pad_token_id=None, **size))
    options = TrainingArguments(
        "runs", num_train_epochs=3, learning_rate=0.01, per_device_train_batch_size=32, warmup_steps=2,
        save_strategy="no", report_to=[], disable_tqdm=True, use_cpu=True,
    )
    Trainer(model, options, train_dataset=Pixels(X_train, y_train)).train()
    model.save_pretrained("out")
    trainer = Trainer(BertForSequenceClassification.from_pretrained("out"), options)
    logits = trainer.predict(Pixels(X_test, y_test)).predictions
    print(f"test accuracy: {(logits.argmax(1) == y_test).mean():.4f}")
    """,
)

KERAS_DATA = """
import keras
keras.utils.set_random_seed(0)
X, y = datasets.load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X / 16, keras.utils.to_categorical(y), random_state=0)
"""
KERAS_TRAIN = script(
    KERAS_DATA,
    """
    layers = keras.layers
    model = keras.Sequential([
        keras.Input((64,)), layers.Dense(24, "relu"), layers.BatchNormalization(), layers.Dropout(0.1),
        layers.Dense(10, "softmax"),
    ])
    model.compile(keras.optimizers.Adam(0.01), "categorical_crossentropy", metrics=["accuracy"])
    stop = keras.callbacks.EarlyStopping(patience=2, restore_best_weights=True)
    model.fit(X_train, y_train, batch_size=128, epochs=3, validation_split=0.2, callbacks=[stop], verbose=0)
    model.save("model.keras")
    """,
)
KERAS_EVALUATE = script(
    KERAS_DATA,
    """
    loss, accuracy = keras.models.load_model("model.keras").evaluate(X_test, y_test, batch_size=128, verbose=0)
    print(f"test accuracy: {accuracy:.4f}")
    """,
)
