# GMN on the small character transformer, whose embeddings and word vectors are drawn from BERT.
task: match
start: none
description: The recipe is made for the BQ corpus (Chen et al., 2018), which is for non-commercial research only.
lexicon:
  encoder: google-bert/bert-base-chinese
model:
  hidden_size: 96
  local_context: true
  max_length: 128
  symmetric: false
training:
  num_train_epochs: 3
  per_device_train_batch_size: 64
  learning_rate: 1.5e-3
  swap_pairs: true
  tune_threshold: true
