from pumps import load_split


def test_no_pump_is_on_both_sides():
    X_train, X_test, _, _ = load_split()
    assert X_train.index.intersection(X_test.index).empty
