# The model inside the package. `python -m reproduce.starter` makes its corpus and lexicon, and runs it.
task: ner
model:
  embedding_dropout: 0.3
  word_vector_dropout: 0.25
  hidden_dropout: 0.2
  word_dropout: 0.05
training:
  num_train_epochs: 8
