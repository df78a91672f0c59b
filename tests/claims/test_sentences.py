import pytest

from auditor.claims.prose import read_prose
from auditor.text.sentences import read_sentence

NUMBERS = {
    "Accuracy: 97.2": "accuracy 0.972",
    "**Test accuracy:** `0.93`": "accuracy 0.93 [test]",
    "High accuracy (97%) on unseen data": "accuracy 0.97 [test]",
    "It does better on the test set (accuracy 0.9).": "accuracy 0.9 [test]",
    "Result: 0.91 accuracy": "accuracy 0.91",
    "Test accuracy (n=114): 96.5%": "accuracy 0.965 [test]",
    "Accuracy - 0.95": "accuracy 0.95",
    "Test R² = −0.12": "r2 -0.12 [test]",
    "$R^2 = 0.81$": "r2 0.81",
    "MSE: 1.2e-3": "mse 0.0012",
    "Root Mean Squared Error (RMSE): $29,512.40": "rmse 29512.4",
    "MAE of 3 days": "mae 3",
    "MAPE: 5.2%": "mape 0.052",
    "CV accuracy: 91.0 ± 1.5%": "accuracy 0.91 [0.015] [cv]",
    "Accuracy: 95-97%": "accuracy range 0.95 [0.97]",
    "Accuracy ranges from 0.81 to 0.88.": "accuracy range 0.81 [0.88]",
    "Accuracy is between 81% and 88%.": "accuracy range 0.81 [0.88]",
    "It is about 95% accurate.": "accuracy about 0.95",
    "An accuracy of over 95%": "accuracy at_least 0.95",
    "Achieves up to 99.2% accuracy.": "accuracy 0.992",
    "An MAE as low as 4.5": "mae 4.5",
    "The test accuracy, measured on held-out customers, is 0.992.": "accuracy 0.992 [test]",
    "Accuracy — on 114 held-out rows — was 97%.": "accuracy 0.97 [test]",
    "Test MAE is 3.1 (the mean price is 22.5).": "mae 3.1 [test]",
    "ROC: 0.93": "roc_auc 0.93",
    "Accuracy: 99+%": "accuracy at_least 0.99",
    "Accuracy 0.93, 95% CI [0.90, 0.96]": "accuracy 0.93",
    "RMSE < 4.5": "rmse at_most 4.5",
    "Accuracy: 110/114 (96.5%)": "accuracy 0.965",
    "Accuracy: 0.93 (95% CI 0.90-0.96)": "accuracy 0.93",
    "Accuracy on the 20% test split is 0.93.": "accuracy 0.93 [test]",
    "Accuracy on the held-out 20%: 0.817": "accuracy 0.817 [test]",
    "Test accuracy (20%): 0.817": "accuracy 0.817 [test]",
    "AUC (95% CI): 0.82 (0.75-0.88)": "roc_auc 0.82",
    "Accuracy (mean ± sd): 0.81 ± 0.02": "accuracy 0.81 [0.02]",
    "|Model|AUC (95% CI)|\n|-|-|\n|SVM|0.82 (0.75-0.88)|": "roc_auc 0.82 [SVM]",
    "|Metric|Value|\n|-|-|\n|Accuracy (mean ± std)|0.82 ± 0.02|": "accuracy 0.82 [0.02]",
    "Accuracy after 10 epochs: 0.91": "accuracy 0.91",
    "Accuracy (R²): 0.88": "r2 0.88",
    "It correctly classifies 96.5% of the test images.": "accuracy 0.965 [test]",
    "The test error is 3.2%.": "error_rate 0.032 [test]",
    "![](https://img.shields.io/badge/accuracy-97.2%25-green)": "accuracy 0.972",
    "Exactitud del 97,2 % en el conjunto de prueba.": "accuracy 0.972 [test]",
    "Le rappel est de 0,815 sur le jeu de test.": "recall 0.815 [test]",
    "Das Modell erreicht eine Genauigkeit von 93,1 % auf den Testdaten.": "accuracy 0.931 [test]",
    "Modellen uppnår en noggrannhet på 88 % på testdata.": "accuracy 0.88 [test]",
    "O modelo obteve acurácia de 0,87 no conjunto de teste.": "accuracy 0.87 [test]",
    "Il modello raggiunge un'accuratezza del 90%.": "accuracy 0.9",
}
OWNERS = {
    "It has 99% accuracy on the training set and 94% on the test set.": ("accuracy 0.99 [train]; accuracy 0.94 [test]"),
    "Accuracy: 0.99 (train), 0.95 (test)": "accuracy 0.99 [train]; accuracy 0.95 [test]",
    "Train/test accuracy: 0.99/0.95": "accuracy 0.99 [train]; accuracy 0.95 [test]",
    "Accuracy 0.91 and F1 0.88 on the test set": "accuracy 0.91 [test]; f1 0.88 [test]",
    "97% accuracy, 0.95 F1": "accuracy 0.97; f1 0.95",
    "Precision and recall are 0.91 and 0.84, respectively.": "precision 0.91; recall 0.84",
    "SVM and k-NN reach 91% and 89% accuracy, respectively.": "accuracy 0.91 [SVM]; accuracy 0.89 [k-NN]",
    "XGBoost got 96% accuracy while the SVM got 93%.": "accuracy 0.96 [XGBoost]; accuracy 0.93 [SVM]",
    "Accuracy was 95% with XGBoost and 91% with lasso.": "accuracy 0.95 [XGBoost]; accuracy 0.91 [lasso]",
    "SVM: accuracy 0.91, F1 0.88; RF: F1 0.93": "accuracy 0.91 [SVM]; f1 0.88 [SVM]; f1 0.93 [RF]",
    "Random Forest (tuned) outperformed SVM with 95% accuracy.": "accuracy 0.95 [Random Forest (tuned)]",
    "We train a model that gets 95% accuracy.": "accuracy 0.95",
    "After training, the accuracy is 95%.": "accuracy 0.95",
    "Tuned with 5-fold cross-validation, the model reaches 95% accuracy.": "accuracy 0.95",
    "Fitted on the training set, it reaches 95% accuracy.": "accuracy 0.95",
    "Macro F1 of 0.81 and F1 (weighted) of 0.88": "f1 0.81 [macro]; f1 0.88 [weighted]",
    "Recall for the malignant class is 0.97.": "recall 0.97 [malignant]",
    "Unlike the original paper, we get 91.2% accuracy.": "accuracy 0.912",
    "Compared with the baseline, the SVM reaches 95% accuracy.": "accuracy 0.95 [SVM]",
    "It gets 95% accuracy, close to the paper.": "accuracy 0.95",
    "It predicts the target with 90% accuracy.": "accuracy 0.9",
    "Tuning improved accuracy from 0.81 to 0.88.": "accuracy 0.81 aside; accuracy 0.88",
    "Baseline accuracy: 0.62, model accuracy: 0.91": "accuracy 0.62 aside; accuracy 0.91",
}
ASIDES = [
    "Okafor et al. (2019) obtained 98.1% accuracy.",
    "Deep networks reach over 99% accuracy on this dataset.",
    "The tests check that accuracy is above 0.9.",
    "The goal is to reach 90% recall.",
    "Always predicting the majority gives 95% accuracy.",
    "The previous release had an F1 of 0.7.",
    "The build fails if accuracy drops below 0.9.",
    "The model does not reach 90% accuracy.",
    "Tuning improved accuracy by 5%.",
    "That is a 5% accuracy improvement.",
    "Accuracy: +2.5%",
    "Train-test accuracy gap: 0.04",
    "An R² of 1.0 means a perfect fit.",
    "Accuracy threshold: 0.85",
    "Accuracy (sd): 0.02",
    "Can it reach 99% accuracy?",
    "The paper reports a BLEU of 27.3.",
    "Training loss: 0.02",
]
CONDITIONAL = [
    "Accuracy for women is 0.81.",
    "The accuracy, for women, is 0.81.",
    "Spam recall is 0.91.",
    "F1 at 0.35: 0.817",
    "The best alpha by RMSE is 0.1.",
    "Precision in the top 10% is 0.817.",
    "The model is less accurate for small flats (RMSE 41) than elsewhere.",
    "It does better during the winter, with an MAE of 3.2.",
    "Without scaling, accuracy is 0.71.",
    "With a threshold of 0.3, recall rises to 0.91.",
    "Among SVM, k-NN and XGBoost, the best had 95% accuracy.",
    "Mean accuracy over 10 runs is 0.91.",
]
UNKNOWN = [
    "Pseudo R²: 0.71",
    "R² (adjusted) = 0.71",
    "mAP@0.5 = 0.61",
    "Mean average precision: 0.61",
    "A METEOR of 27.3",
    "Test profit: $1,200.50",
    "MAE: 4%",
    "Accuracy: 0.97%",
]
NO_RESULT = [
    "We use 80% of the data and measure accuracy.",
    "Evaluated by accuracy with 5 folds.",
    "1. Accuracy 2. Precision 3. Recall",
    "Accuracy ranges from 0 to 1.",
    "Mixed precision 16 speeds things up.",
    "Set precision to 0.001.",
    "Run it with --accuracy 0.9",
    "The risk score is 0.87.",
    "Sensitivity analysis: 10%",
    "Recall that 20% of rows are held out.",
    "See accuracy_0.95.png",
    "Accuracy: 2023-04-01",
    "We hold out 20% for testing and report accuracy.",
    "Since the fraud rate is 0.17%, accuracy is not useful.",
    "The model is trained on 80% of the customers.",
    "Test size: 0.2",
    "The ROC curve is drawn at 0.5 opacity.",
    "~~Accuracy: 99%~~ <!-- F1: 0.9 -->",
]
NAMED = {
    "Top-5 accuracy: 98.1%": "accuracy@5",
    "It has 98.1% top-3 accuracy.": "accuracy@3",
    "Precision@10: 0.31": "precision@10",
    "KS = 0.51": "ks",
    "A C-index of 0.71": "c_index",
    "Hits@10: 0.45": "accuracy@10",
    "Top-5: 98.1%": "accuracy@5",
    "Validation loss: 0.31": "loss",
    "test_precision_at_500: 0.516": "precision@500",
    "NDCG@10 is 0.4": "ndcg@10",
    "F2 score: 0.8": "fbeta@2",
    "top_5_accuracy: 0.9": "accuracy@5",
    "Hamming loss: 0.08": "hamming_loss",
    "Subset accuracy: 0.61": "accuracy",
    "Quadratic weighted kappa: 0.8": "quadratic_kappa",
    "Adjusted Rand index: 0.73": "ari",
    "Adj. R²: 0.71": "adjusted_r2",
    "sMAPE: 8.4%": "smape",
    "RMSE: $27.5K": "rmse",
    "Cross-entropy loss: 0.2": "loss",
    "mAP@50: 0.6": "other",
    "Precision@k: 0.3": "other",
    "Top-5 error: 3%": "other",
}


def results(text):
    return [said.statement for said in read_prose(text) if said.claim_type == "metrics"]


@pytest.mark.parametrize(("text", "expected"), [*NUMBERS.items(), *OWNERS.items()])
def test_each_number_gets_its_own_metric_model_and_split(text, expected, describe):
    assert "; ".join(map(describe, results(text))) == expected


@pytest.mark.parametrize("text", ASIDES)
def test_a_number_that_is_no_result_of_the_repository_is_set_aside(text):
    assert [bool(said.aside) for said in results(text)] == [True]


@pytest.mark.parametrize("text", CONDITIONAL)
def test_words_that_narrow_a_result_are_kept_as_its_condition(text):
    assert [bool(said.condition) for said in results(text)] == [True]


@pytest.mark.parametrize("text", UNKNOWN)
def test_what_we_cannot_recompute_is_still_a_result(text):
    assert [(said.metric, said.aside) for said in results(text)] == [("other", None)]


@pytest.mark.parametrize(("text", "metric"), NAMED.items())
def test_a_metric_with_a_number_or_an_everyday_name_is_known_by_its_whole_name(text, metric):
    assert [said.metric for said in results(text)] == [metric]


def test_a_word_for_a_spread_that_only_qualifies_a_result_does_not_set_it_aside():
    assert [(said.value, said.aside) for said in results("Accuracy after PCA (95% variance): 0.8")] == [(0.8, None)]


def test_a_metric_that_we_cannot_recompute_keeps_its_whole_name():
    assert [said.name for said in results("Pixel accuracy: 98%, pseudo R²: 0.7")] == ["Pixel accuracy", "pseudo R²"]


@pytest.mark.parametrize("text", NO_RESULT)
def test_other_numbers_near_a_metrics_name_are_not_results(text):
    assert results(text) == []


@pytest.mark.parametrize(
    ("written", "step"), [("0.90", 0.01), ("97.25%", 0.0001), ("96%", 0.01), ("97,2", 0.001), ("1", 0.01)]
)
def test_the_step_is_one_unit_of_the_last_written_digit(written, step):
    assert results(f"Accuracy: {written}")[0].step == step


def test_precision_in_a_romance_language_may_mean_accuracy():
    assert results("Una precisión del 91,5 %")[0].alternatives == ["accuracy"]
    assert results("A precision of 91.5%")[0].alternatives == []


def test_a_number_that_may_be_thousands_or_decimals_is_not_guessed():
    assert results("RMSE: 3,142")[0].value == 3142
    assert results("RMSE: 3,142\n\nR²: 0,81")[0].metric == "other"


@pytest.mark.parametrize(
    ("text", "values"),
    [("F1 @ threshold 0.5 = 0.8", [0.8]), ("F1 @ cutoff=0.5: 0.8", [0.8]), ("NDCG@5/10 per query", [])],
)
def test_what_follows_an_at_sign_is_no_value(text, values):
    assert [found.statement.value for found in read_sentence(text)] == values
