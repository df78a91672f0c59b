"""Writes economy.csv: 160 made-up quarters in which a rate shock lowers prices, slowly."""

import csv
import random
from pathlib import Path

draw = random.Random(7).gauss
growth = inflation = rate = prices = 0.0
with Path(__file__).with_name("economy.csv").open("w", newline="") as file:
    table = csv.writer(file, lineterminator="\n")
    table.writerow(["quarter", "prices", "shock", "growth", "inflation", "rate"])
    for quarter in range(-40, 160):
        shock = draw(0, 0.5)
        growth = 0.5 * growth - 0.6 * rate + draw(0, 0.6)
        inflation = 0.5 * inflation + 0.2 * growth + draw(0, 0.3)
        rate = 0.6 * rate + 0.15 * inflation + shock
        prices += 0.6 + inflation
        if quarter >= 0:
            values = (prices, shock, growth, inflation, rate)
            table.writerow([f"{1980 + quarter // 4}Q{quarter % 4 + 1}", *(f"{value:.4f}" for value in values)])
