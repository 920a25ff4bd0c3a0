# The model that labels the starter's extra text. `python -m reproduce bundled` runs it, on BERT's first eight layers.
task: ner
description: The recipe is made for the Chinese parts of Universal NER (Mayhew et al., 2024), under CC BY-SA 4.0.
encoder: google-bert/bert-base-chinese
training:
  num_train_epochs: 2
  per_device_train_batch_size: 16
  frozen_layers: 4
  encoder_learning_rate: 1.0e-4
  learning_rate: 2.0e-3
  average_weights: true
