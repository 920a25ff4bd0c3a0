"""Builds starter-matcher from the base, on open data and on the model-labelled groups of `question_groups/`."""
