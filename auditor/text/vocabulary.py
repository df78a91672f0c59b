"""The words for metrics, splits and averages, in the languages that we read."""

import re

from auditor.records.claims import OTHER_METRIC
from auditor.records.metrics import METRICS, numbered
from auditor.text.words import PhraseBook, split, word_set

OTHER = OTHER_METRIC

_METRICS = {
    "accuracy, accuracies, acc, accuracy rate, acuracy, accurary, accurate, exactitud, exactitude, justesse,"
    "genauigkeit, noggrannhet, traffsakerhet, acuracia, exatidao, accuratezza, tasa de acierto,"
    "taux de bonne classification, top1 accuracy, top1 acc, testgenauigkeit, testnoggrannhet": "accuracy",
    "balanced accuracy, balanced acc, bal acc, bacc, exactitud balanceada": "balanced_accuracy",
    "error rate, misclassification rate, classification error, misclassification error, tasa de error,"
    "taux d erreur, fehlerrate, taxa de erro": "error_rate",
    "precision, prec, ppv, positive predictive value, precisao, precisione, prazision": "precision",
    "recall, sensitivity, true positive rate, tpr, sensibilidad, exhaustividad, rappel, sensibilite,"
    "sensitivitat, kanslighet, sensitivitet, revocacao, sensibilidade, richiamo, sensibilita": "recall",
    "specificity, true negative rate, tnr, especificidad, specificite, spezifitat, specificitet,"
    "especificidade, specificita": "specificity",
    "f1, fscore, fmeasure, f1 measure, f mesure": "f1",
    "mcc, matthews correlation, matthews correlation coefficient, matthews corrcoef": "mcc",
    "kappa, cohen kappa, cohens kappa": "kappa",
    "auc, roc, roc auc, auc roc, auroc, roc score, area under the roc curve, area under roc curve, area under roc,"
    "area under the curve, area under curve": "roc_auc",
    "average precision, avg precision, pr auc, auc pr, auprc, precision recall auc": "average_precision",
    "log loss, logarithmic loss": "log_loss",
    "brier, brier score loss, brier loss": "brier",
    "r2, r squared, r square, rsq, coefficient of determination, coeficiente de determinacion, r cuadrado,"
    "coefficient de determination, bestimmtheitsmas, forklaringsgrad, coeficiente de determinacao,"
    "r squared error, r2 error": "r2",
    "explained variance": "explained_variance",
    "mse, mean squared error, mean square error, error cuadratico medio, erreur quadratique moyenne,"
    "mittlerer quadratischer fehler, medelkvadratfel, erro quadratico medio, errore quadratico medio": "mse",
    "rmse, root mean squared error, root mean square error, root mse, rms error, root mean squared,"
    "raiz del error cuadratico medio, racine de l erreur quadratique moyenne,"
    "raiz do erro quadratico medio": "rmse",
    "mae, mean absolute error, mean abs error, average absolute error, error absoluto medio,"
    "erreur absolue moyenne, mittlerer absoluter fehler, medelabsolutfel, erro absoluto medio,"
    "erro medio absoluto, errore assoluto medio": "mae",
    "median absolute error, medae, median ae": "median_ae",
    "max error, maximum error": "max_error",
    "mape, mean absolute percentage error, mean absolute percent error": "mape",
    "msle, mean squared log error, mean squared logarithmic error": "msle",
    "rmsle, root mean squared log error, root mean squared logarithmic error": "rmsle",
    "score, scores, scored, puntuacion, puntaje, punteggio, pontuacao": "score",
    "rouge, meteor, map,"
    "map50,mean average precision, iou, miou, dice, hit rate, wer, cer, word error rate,"
    "character error rate, equal error rate, psnr, ssim, fid, silhouette, mase, nrmse,"
    "nmae, f2, fbeta, f 0.5, oob score, oob error, g mean, pearson,"
    "spearman, false positive rate, false negative rate, fpr, fnr, npv, explained variance ratio,"
    "calibration error, mean error, average error, ece,"
    "c statistic, dcg, hit ratio, qini, auuc, crps, nll, elbo, chrf,"
    "bertscore, lpips, kendall tau, v measure, rand index, davies bouldin,"
    "calinski harabasz, sharpe ratio": OTHER,
}
# These are everyday words too, or take a number, so they count only as the whole of a metric's name.
_WHOLE_NAMES = {
    "loss, perdida, perte, cross entropy": "loss",
    "adjusted r2, adj r2, adjusted r squared, adj r squared, r2 adjusted, r2 adj": "adjusted_r2",
    "smape, symmetric mape": "smape",
    "wape, wmape": "wape",
    "hamming loss": "hamming_loss",
    "subset accuracy": "accuracy",
    "qwk, quadratic kappa, quadratic weighted kappa": "quadratic_kappa",
    "jaccard, jaccard index": "jaccard",
    "ks, ks statistic, kolmogorov smirnov": "ks",
    "gini, normalized gini, normalised gini": "gini",
    "c index, concordance, concordance index": "c_index",
    "mrr, mean reciprocal rank": "mrr",
    "ndcg": "ndcg",
    "ari, adjusted rand, adjusted rand index": "ari",
    "nmi, normalized mutual information, normalised mutual information, normalized mutual info": "nmi",
    "purity": "purity",
    "exact match": "exact_match",
    "token f1": "token_f1",
    "bleu, sacrebleu": "bleu",
    "rouge1": "rouge_1",
    "rouge2": "rouge_2",
    "rouge l, rougel": "rouge_l",
    "perplexity, ppl": "perplexity",
}
_WHOLE = {"".join(name.split()): metric for names, metric in _WHOLE_NAMES.items() for name in names.split(",")}
_AT_K = {
    **dict.fromkeys(("", "accuracy", "acc", "hit", "hits", "hitrate", "hitratio", "hr"), "accuracy"),
    **dict.fromkeys(("precision", "prec", "p"), "precision"),
    **dict.fromkeys(("recall", "r"), "recall"),
    "mrr": "mrr",
    "ndcg": "ndcg",
}
_NUMBERED = re.compile(r"([a-z]+?)(?:@|at)(\d{1,9})|top(\d{1,9})([a-z]*)|f(\d{1,2}(?:\.\d{1,2})?)")


def metric_called(name: str) -> str:
    """The metric that is no term of its own and has exactly this name, such as "Precision@500"; or OTHER."""
    letters = "".join(piece.text for piece in split(name) if piece.text not in METRIC_NOUNS | {"-", ",", "."})
    if not (found := _NUMBERED.fullmatch(letters.replace(",", ""))):
        return _WHOLE.get(letters, _WHOLE.get(letters.removesuffix("loss"), OTHER))
    family = "fbeta" if found[5] else _AT_K.get(found[1] or found[4], OTHER)
    metric = numbered(family, float(found[2] or found[3] or found[5]))
    return metric if metric in METRICS else OTHER


# A split's bare name is also a verb or an everyday noun, so it counts only next to a number or a metric.
_BARE_SPLITS = {
    "train, training, entrenamiento, entrainement, apprentissage, traning, treino, treinamento,"
    "addestramento, trainings, tranings": "train",
    "val, valid, validation, validacion, validierung, validering, validacao, validazione, dev": "validation",
    "test, testing, tested, prueba, pruebas, teste": "test",
}
_SPLITS = {
    "in sample, resubstitution, trainingsdaten, traningsdata, traningsdatan, trainset": "train",
    "validierungsdaten, valideringsdata, held out validation, holdout validation": "validation",
    "held out, holdout, held back, unseen, out of sample, testdaten, testdatensatz, testmenge, testdatan,"
    "testmangden, testdata, testsetet, testset": "test",
    "cv, cross validation, cross validated, cross val, crossvalidate, kfold, out of fold, oof, loocv,"
    "leave one out, validacion cruzada, validation croisee, kreuzvalidierung, korsvalidering,"
    "validacao cruzada, validazione incrociata, mean test, across folds": "cv",
}
_AVERAGES = {
    f"{name}, {name} avg, {name} average, {name} averaged": name for name in ("macro", "micro", "weighted")
} | {"ponderado, ponderada, pondere, ponderee, gewichtet, viktad": "weighted"}
_NEUTRAL = (
    "train test split, train and test split, training and testing split, train val test,"
    "train validation test,grid search cv, randomized search cv, mixed precision, half precision,"
    "single precision, double precision,full precision, floating point precision, z score, credit score,"
    "unit test, unit tests, t test,precision recall curve, file tree, directory tree, project tree,"
    "source tree, tree based, forest fire,forest fires, forest cover, target variable, target column,"
    "target class, ann arbor, sensitivity analysis, roc curve, roc curves, ks test, recall that"
)

TERMS = PhraseBook(
    {
        phrases: (kind, meaning)
        for kind, table in (
            ("metric", _METRICS | dict.fromkeys(_WHOLE_NAMES, OTHER)),
            ("bare_split", _BARE_SPLITS),
            ("split", _SPLITS),
            ("average", _AVERAGES),
            ("word", {_NEUTRAL: "name"}),
        )
        for phrases, meaning in table.items()
    }
)

# Before a metric's name, these make it another metric.
OTHER_PREFIXES = word_set(
    "adjusted adj pseudo normalized normalised relative scaled pixel pixelwise directional direction token"
    " character sequence subset hamming oob bag neg quadratic log partial symmetric standardized ajustado"
    " ajuste top2 top3 top5 top10 topk cumulative sqrt root"
)
OTHER_SUFFIXES = word_set("adjusted adj ajustado ajustada ajuste normalized normalised")
METRIC_NOUNS = word_set("score scores value values metric coefficient wert varde")
SET_NOUNS = word_set(
    "set sets data dataset split portion part partition subset fold folds samples rows images examples"
)
ARTICLES = word_set(
    "a an the its our my this that el la los las un una le les l une der die das den dem ein eine einen einer"
    " en ett o os um uma il lo i nuestro notre"
)
PREPOSITIONS = word_set(
    "on in for of with using by over across under during against via sobre con para de del sur avec pour du"
    " des d dans auf mit fur im von beim pa med av no na nos nas do da dos com em sul sui sulla nel di della"
)
VERBS = word_set(
    "is was are were be been being has had have of at to reaches reached reach reaching achieves achieved achieve"
    " achieving gets got get getting gives gave give giving obtains obtained obtain obtaining attains attained yields"
    " yielded yielding hits hit shows showed show showing comes came out stands stood equals equal delivers delivered"
    " delivering produces produced recorded measured found remains stays lands sits ends up scoring peaks peaked"
    " averages averaged manages managed prints printed returns turns turned will should see expect es fue son obtuvo"
    " obtiene obtenida obtenido alcanza alcanzo alcanzada logra logro est etait atteint obtient obtenue obtenu ist war"
    " betragt betrug liegt lag bei erreicht erzielt ar var blev uppnar uppnadde nar fick e foi atinge atingiu obteve"
    " alcancou raggiunge ottiene pari stata"
)
# Words that leave a metric's meaning as it is.
PLAIN = (
    ARTICLES
    | PREPOSITIONS
    | VERBS
    | METRIC_NOUNS
    | SET_NOUNS
    | word_set(
        "model models classifier regressor network pipeline final overall total mean average avg best highest lowest"
        " top high good great strong solid impressive excellent perfect decent respectable low only just still now"
        " then also currently current latest resulting result results performance metrics evaluation eval evaluated"
        " classification prediction predictions predictive regression trained fitted it we you s and or as which when"
        " all both same own expected observed reported actual global general percent percentage pct rate error curve"
        " roc about around approximately approx roughly nearly almost summary report info debug np numpy float float64"
        " float32 tensor array name stratified repeated fold kfold y x clf ovr binary whole entire full typically"
        " consistently here champion selected chosen winning winner new key main higher lower better modelo modele"
        " modell modellen modello modellens conjunto datos jeu ensemble donnees dados dati insieme promedio media"
        " medio moyenne moyen finale globale mejor meilleur resultados resultats ergebnisse resultat risultati"
        " metricas metriques et und och ed outcome headline impact note conclusion highlight achievement finding"
        " findings n year month week quarter half period years days hours minutes seconds kwh mwh kw mw usd eur"
        " dollars euros units kg mm cm km mpg points"
    )
)
UNITS = word_set(
    "$ € £ ° usd eur gbp dollars euros pounds rupees lakhs wh kwh mwh gwh w kw mw gw g kg lbs tons tonnes mm cm m km"
    " metres meters miles mph mpg degrees celsius kelvin mpa ppm litres liters seconds minutes hours days years cycles"
)
CLASS_WORDS = word_set("class label clase classe klasse klass")
ITERATION_WORDS = word_set(
    "epoch ep fold step iter iteration round batch trial run seed split epoca epoque epoche epok pliegue"
)
# After a number, these show that it counts or measures something else.
COUNTED = SET_NOUNS | word_set(
    "epochs epoch iterations steps trees estimators neighbors neighbours features columns classes layers"
    " runs seeds trials times models patients records instances observations messages cases threshold"
    " confidence ci components decimals decimal digits bit bits x th st nd rd"
)
# What else is measured in decimals beside a model's results: its cost, its settings and its data.
NO_RESULT_WORDS = word_set(
    "time times runtime duration latency speed throughput fps sec secs seconds minutes hours ms size params parameters"
    " flops gflops macs memory ram mb gb version python date year parameter hyperparameter hyperparameters setting"
    " setup config configuration option threshold cutoff lr learning"
    " alpha beta gamma lambda c k eps epsilon dropout momentum decay depth width"
    " subsample regularization temperature seed n count counts number total support share fraction proportion"
    " percentage split prevalence distribution balance missing coverage feature variable column importance weight"
    " weights coef coefficient correlation shap p id"
)
DIFFERENCE_WORDS = word_set(
    "gap difference diff delta improvement improvements gain gains increase decrease drop reduction boost"
    " lift change std stdev stddev sd deviation variance sem stderr margin spread ci interval bound ratio"
    " uplift degradation desviacion ecart diferencia mejora amelioration"
)
