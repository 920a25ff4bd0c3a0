# `train ner --from none`. The model's other settings are CGNConfig's own.
task: ner
model:
  decoder: span
training:
  num_train_epochs: 15
  per_device_train_batch_size: 16
  min_auto_steps: 400
  max_auto_steps: 12000
  min_epoch_steps: 16
  max_epoch_steps: 1500
  learning_rate: 2.0e-3
  warmup_steps: 0.05
  weight_decay: 0.05
  max_grad_norm: 5.0
  average_weights: true
  patience: 10
  tune_threshold: true
