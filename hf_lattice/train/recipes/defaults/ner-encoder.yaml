# `train ner --encoder NAME`.
task: ner
model:
  character_dropout: 0.0
  hidden_dropout: 0.1
training:
  num_train_epochs: 5
  per_device_train_batch_size: 16
  min_auto_steps: 120
  min_epoch_steps: 8
  learning_rate: 1.0e-3
  encoder_learning_rate: 3.0e-5
  warmup_steps: 0.1
  weight_decay: 0.01
  patience: 3
  tune_threshold: true
