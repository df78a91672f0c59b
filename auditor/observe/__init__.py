"""Turns the probe's raw events into facts: which rows went where, which fit made which prediction."""
