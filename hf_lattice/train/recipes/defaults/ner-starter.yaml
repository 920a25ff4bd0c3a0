# `train ner --from starter`, which brings its own config. A faster encoder forgets more of the starter's types.
task: ner
training:
  num_train_epochs: 10
  per_device_train_batch_size: 16
  min_auto_steps: 400
  max_auto_steps: 12000
  min_epoch_steps: 16
  max_epoch_steps: 1500
  learning_rate: 3.0e-3
  encoder_learning_rate: 5.0e-4
  warmup_steps: 0.05
  weight_decay: 0.05
  max_grad_norm: 5.0
  average_weights: true
  patience: 10
  tune_threshold: true
