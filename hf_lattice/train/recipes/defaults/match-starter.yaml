# `train match` from starter-matcher, which decides the model's sizes.
task: match
model:
  dropout: 0.1
  encoder_dropout: 0.25
  word_dropout: 0.1
training:
  num_train_epochs: 3
  per_device_train_batch_size: 32
  min_auto_steps: 200
  max_auto_steps: 12000
  min_epoch_steps: 16
  max_epoch_steps: 1500
  learning_rate: 1.5e-3
  encoder_learning_rate: 1.0e-3
  warmup_steps: 0.05
  weight_decay: 0.05
  average_weights: true
  patience: 4
  random_negatives: 0.3
