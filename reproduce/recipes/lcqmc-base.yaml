# GMN from the base, for a corpus the size of LCQMC, on which two epochs do not overfit.
task: match
start: base
description: The recipe is made for LCQMC (Liu et al., 2018), which is for research only.
model:
  dropout: 0.05
  encoder_dropout: 0.05
  max_length: 128
training:
  num_train_epochs: 2
  per_device_train_batch_size: 128
  learning_rate: 3.0e-3
  encoder_learning_rate: 2.0e-3
