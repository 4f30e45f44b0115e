"""Tests that share one Anki window."""
