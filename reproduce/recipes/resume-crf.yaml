task: ner
description: The recipe is made for the Resume corpus (Zhang and Yang, 2018), which states no terms.
model:
  decoder: crf
training:
  num_train_epochs: 15
  learning_rate: 5.0e-3
  encoder_learning_rate: 2.0e-3
  tune_threshold: false
