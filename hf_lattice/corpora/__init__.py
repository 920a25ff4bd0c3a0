"""Labelled data and FAQs: a reader and a writer for each format, on top of `hf_lattice.io`."""
