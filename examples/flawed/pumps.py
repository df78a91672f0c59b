import pandas as pd
from sklearn.model_selection import train_test_split

SEED = 4


def load_split():
    readings = pd.read_csv("data/pumps.csv")
    failed = readings.pop("failed")
    return train_test_split(readings, failed, test_size=0.25, stratify=failed, random_state=SEED)
