# The model of three types that the starter goes on from. `python -m reproduce bundled` runs it.
task: ner
model:
  embedding_dropout: 0.15
  word_vector_dropout: 0.15
  hidden_dropout: 0.1
  character_dropout: 0.03
  word_dropout: 0.1
training:
  num_train_epochs: 2
  per_device_train_batch_size: 48
  learning_rate: 1.5e-3
  encoder_learning_rate: 1.5e-3
