task: ner
description: The recipe is made for the Resume corpus (Zhang and Yang, 2018), which states no terms.
model:
  embedding_dropout: 0.3
  word_vector_dropout: 0.2
  hidden_dropout: 0.2
  character_dropout: 0.05
training:
  num_train_epochs: 10
  learning_rate: 4.0e-3
  encoder_learning_rate: 2.0e-3
