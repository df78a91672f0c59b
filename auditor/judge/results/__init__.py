"""Binds each claimed number to a result of the run, and tests the five links.

A claim is first tied to results by its words, and only then compared with them. A claim that names a kind of model, a
variant ("tuned", "k=5", a data set) or a class is held to the result that has those words on its printed line, in its
key, in its fit's settings or in a file's name. The "final" model is the one that the run calls so, or else the one that
it saved. A test result is never the score that won a search. A mean over runs must agree in its spread and number of
runs too. If the commands make only one run, it is held to five to ten runs with other seeds: a t test at 5% for the
mean, and an F test at 1% for the deviation. A data set that a claim names must be named by the run.

A claim about each model, fold or class, or about a list of models, must hold for each. "The best model", named or not,
must lead by one of the run's results, or be what the run calls so, tuned or saved.

A row or a sentence is about one model, so two cells that agree show which model a third is wrong about. Where the run
gives several results and no word tells them apart, the claim is undecided. So is a claim whose circumstances ("with
bigrams", "after pruning") the run does not name, if the run has several variants of that model. Words that the run does
not know block a refutation, unless it bears out all the other numbers of the passage that have them, and at least two.

A result on clipped labels is not verified, nor is an error on rescaled labels unless the claim gives the scale. A
metric with several definitions, such as a loss or NDCG, is refuted only by a value that the run reports under that
name. Where the run defines it otherwise, as a concordance with censoring, its scorer is replayed.

An unseeded result is run six times, and refuted only outside the 99.9% prediction interval of those runs. A
workflow of over two minutes is repeated so only at the forensic level; otherwise a gap below 15% is undecided.

A result rests on its workflow and on those that wrote the files which it read. It is not verified if one of them
failed. Files that pass through /tmp or the home folder are not followed. Another failure blocks REFUTED if the failed
code fits, scores or prints a value, since the claimed number may be its own.
"""
