# With no pretraining: the like-for-like comparison with the paper.
# A large corpus takes a wider model, less dropout and fewer epochs than the defaults.
task: ner
start: none
description: The recipe is made for MSRA NER, from the SIGHAN 2006 bakeoff (Levow, 2006), which states no terms.
lexicon:
  encoder: google-bert/bert-base-chinese
model:
  decoder: crf
  hidden_size: 320
  gat_output_size: 96
  embedding_dropout: 0.3
  word_vector_dropout: 0.2
  hidden_dropout: 0.15
  character_dropout: 0.03
  word_dropout: 0.05
training:
  num_train_epochs: 8
  per_device_train_batch_size: 32
  learning_rate: 1.5e-3
  dev_limit: 2500
