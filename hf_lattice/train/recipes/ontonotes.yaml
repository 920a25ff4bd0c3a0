# Never run, for want of the licensed data. These are the default sizes, with the lighter dropout of a large corpus.
task: ner
start: none
description: The recipe is made for OntoNotes 4 (Weischedel et al., 2011), which needs a licence from the LDC.
lexicon:
  encoder: google-bert/bert-base-chinese
model:
  decoder: crf
  embedding_dropout: 0.25
  word_vector_dropout: 0.2
  hidden_dropout: 0.15
  character_dropout: 0.03
  word_dropout: 0.05
training:
  num_train_epochs: 12
  per_device_train_batch_size: 32
  learning_rate: 1.5e-3
