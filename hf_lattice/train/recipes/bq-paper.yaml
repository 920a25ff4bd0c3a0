# GMN-BERT as the paper has it. Its lexicon is not public by name, so this one is jieba's; pass theirs with --lexicon.
# The paper gives neither a number of epochs nor a separate rate for BERT.
task: match
description: The recipe is made for the BQ corpus (Chen et al., 2018), which is for non-commercial research only.
encoder: google-bert/bert-base-chinese
model:
  hidden_size: 128
  graph_layers: 2
  perspectives: 20
  dropout: 0.2
  residual: false
  use_cls: false
  zero_init_head: false
  overlap_features: false
  word_embeddings: false
  symmetric: false
  max_length: 128
training:
  num_train_epochs: 6
  per_device_train_batch_size: 32
  optim: rmsprop
  learning_rate: 1.0e-4
  encoder_learning_rate: null
  lr_scheduler_type: constant
  warmup_steps: 0
  weight_decay: 0.0
