task: ner
description: The recipe is made for the Resume corpus (Zhang and Yang, 2018), which states no terms.
training:
  num_train_epochs: 15
  learning_rate: 5.0e-3
  encoder_learning_rate: 2.0e-3
