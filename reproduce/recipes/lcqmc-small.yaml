# `gmn-small` with embeddings and word vectors drawn from BERT, a longer run, and the threshold left at 0.5.
task: match
start: none
description: The recipe is made for LCQMC (Liu et al., 2018), which is for research only.
lexicon:
  encoder: google-bert/bert-base-chinese
model:
  hidden_size: 96
  local_context: true
  max_length: 128
  symmetric: false
  encoder_dropout: 0.0
training:
  num_train_epochs: 6
  per_device_train_batch_size: 128
  learning_rate: 2.5e-3
  swap_pairs: true
  average_weights: true
