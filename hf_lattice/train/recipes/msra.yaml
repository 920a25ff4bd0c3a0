# A large corpus takes less dropout than the defaults.
task: ner
description: The recipe is made for MSRA NER, from the SIGHAN 2006 bakeoff (Levow, 2006), which states no terms.
model:
  embedding_dropout: 0.25
  word_vector_dropout: 0.15
  hidden_dropout: 0.15
  character_dropout: 0.05
training:
  num_train_epochs: 13
  per_device_train_batch_size: 32
  learning_rate: 2.5e-3
  encoder_learning_rate: 2.0e-3
  dev_limit: 2500
