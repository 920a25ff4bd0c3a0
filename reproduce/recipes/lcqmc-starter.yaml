# GMN from starter-matcher, for a corpus the size of LCQMC.
task: match
start: starter-matcher
description: The recipe is made for LCQMC (Liu et al., 2018), which is for research only.
model:
  dropout: 0.05
  encoder_dropout: 0.05
training:
  num_train_epochs: 1
  per_device_train_batch_size: 128
  learning_rate: 2.0e-3
  encoder_learning_rate: 1.5e-3
