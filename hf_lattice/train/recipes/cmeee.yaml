# A large corpus takes less dropout than the defaults.
task: ner
description: The recipe is made for CMeEE (CHIP 2020), whose medical entities nest. We have not seen its terms.
model:
  embedding_dropout: 0.25
  word_vector_dropout: 0.2
  hidden_dropout: 0.25
  character_dropout: 0.05
  boundary_smoothing: 0.2
  word_dropout: 0.1
training:
  num_train_epochs: 11
  per_device_train_batch_size: 32
  learning_rate: 4.0e-3
  encoder_learning_rate: 2.5e-3
  dev_share: 0.05
