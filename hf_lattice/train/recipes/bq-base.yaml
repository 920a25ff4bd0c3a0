# GMN from the base. BQ's pairs repeat a few texts, so it needs more dropout than LCQMC.
task: match
description: The recipe is made for the BQ corpus (Chen et al., 2018), which is for non-commercial research only.
model:
  encoder_dropout: 0.2
  word_dropout: 0.1
  max_length: 128
training:
  num_train_epochs: 3
  per_device_train_batch_size: 64
  learning_rate: 2.0e-3
  encoder_learning_rate: 1.5e-3
  average_weights: true
