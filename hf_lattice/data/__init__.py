"""Readers for corpora, word lists and vectors; lexicon building; preprocessors."""
