"""One reader for each corpus format. `hf_lattice.data.corpus` is the way in."""
