# GMN from starter-matcher. BQ's pairs repeat a few texts, so the run is short and its weights are averaged.
task: match
start: starter-matcher
description: The recipe is made for the BQ corpus (Chen et al., 2018), which is for non-commercial research only.
training:
  num_train_epochs: 1
  per_device_train_batch_size: 64
  learning_rate: 2.0e-3
  encoder_learning_rate: 1.5e-3
  average_weights: true
