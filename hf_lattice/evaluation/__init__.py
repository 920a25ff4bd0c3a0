"""Scoring and comparing models, error analysis, and finding what to label or to label again."""
