"""Word lists, word vectors and pattern files, and building a lexicon from them."""
