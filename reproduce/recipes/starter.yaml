# The starter: nine types, on the encoder of `starter-news`. `python -m reproduce bundled` runs it.
task: ner
model:
  decoder: span
  nested: false
  repeat_threshold: 0.05
  white_space_in_entities: " "
  outer_types: [ADDRESS, ORG, PRODUCT]
  embedding_dropout: 0.15
  word_vector_dropout: 0.15
  hidden_dropout: 0.1
  character_dropout: 0.03
  word_dropout: 0.1
training:
  num_train_epochs: 1
  per_device_train_batch_size: 48
  learning_rate: 3.0e-3
  encoder_learning_rate: 1.5e-3
