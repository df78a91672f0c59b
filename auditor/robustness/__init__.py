"""Tests whether a result hangs on an arbitrary choice."""
