"""Presents a judgement. Text from the audited repository stays text in every format."""
