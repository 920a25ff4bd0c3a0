# The starter's first stage, on the teacher's labels and the corpus. `python -m reproduce bundled` runs it.
task: ner
start: base
model:
  embedding_dropout: 0.1
  word_vector_dropout: 0.1
  hidden_dropout: 0.1
  character_dropout: 0.03
  word_dropout: 0.1
training:
  num_train_epochs: 2
  per_device_train_batch_size: 48
  learning_rate: 2.0e-3
  encoder_learning_rate: 1.5e-3
