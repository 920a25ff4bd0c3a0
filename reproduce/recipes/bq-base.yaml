# GMN from the base. BQ's pairs repeat a few texts, so the run is short and its weights are averaged.
task: match
start: base
description: The recipe is made for the BQ corpus (Chen et al., 2018), which is for non-commercial research only.
model:
  max_length: 128
training:
  num_train_epochs: 2
  per_device_train_batch_size: 64
  learning_rate: 2.0e-3
  average_weights: true
