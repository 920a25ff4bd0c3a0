task: match
description: The recipe is made for LCQMC (Liu et al., 2018), which is for research only.
encoder: google-bert/bert-base-chinese
model:
  symmetric: true
  max_length: 128
training:
  num_train_epochs: 2
  per_device_train_batch_size: 128
