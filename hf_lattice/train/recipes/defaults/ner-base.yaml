# `train ner` from the pretrained base, which decides the model's sizes.
task: ner
model:
  decoder: span
  embedding_dropout: 0.4
  word_vector_dropout: 0.3
  hidden_dropout: 0.3
  character_dropout: 0.1
  word_dropout: 0.15
training:
  num_train_epochs: 15
  per_device_train_batch_size: 16
  min_auto_steps: 400
  max_auto_steps: 12000
  min_epoch_steps: 16
  max_epoch_steps: 1500
  learning_rate: 3.0e-3
  encoder_learning_rate: 1.0e-3
  warmup_steps: 0.05
  weight_decay: 0.05
  max_grad_norm: 5.0
  average_weights: true
  patience: 10
  tune_threshold: true
