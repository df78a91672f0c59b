import json
from pathlib import Path

import joblib
from pumps import load_split
from sklearn.metrics import accuracy_score, f1_score

_, X_test, _, y_test = load_split()
predicted = joblib.load("model.joblib").predict(X_test)
accuracy = accuracy_score(y_test, predicted)
f1 = f1_score(y_test, predicted)

print(f"Test accuracy: {accuracy:.3f}")
print(f"Test F1: {f1:.3f}")
Path("metrics.json").write_text(json.dumps({"accuracy": accuracy, "f1": f1}))
