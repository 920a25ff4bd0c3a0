"""One reader for each corpus format. `hf_lattice.corpora.corpus` is the way in."""
