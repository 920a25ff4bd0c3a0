# A large corpus takes less dropout than the defaults. Adversarial training lowers its dev score.
task: ner
description: The recipe is made for MSRA NER, from the SIGHAN 2006 bakeoff (Levow, 2006), which states no terms.
model:
  decoder: crf
  embedding_dropout: 0.2
  word_vector_dropout: 0.1
  hidden_dropout: 0.2
  character_dropout: 0.05
training:
  num_train_epochs: 8
  per_device_train_batch_size: 32
  learning_rate: 2.0e-3
  encoder_learning_rate: 2.0e-3
  dev_limit: 2500
