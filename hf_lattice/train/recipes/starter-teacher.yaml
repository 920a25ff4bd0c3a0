# The model that labels the starter's extra text. `python -m reproduce.starter` runs it.
task: ner
description: The recipe is made for the Chinese GSDSIMP part of Universal NER (Mayhew et al., 2024), under CC BY-SA 4.0.
encoder: google-bert/bert-base-chinese
lexicon:
  encoder: google-bert/bert-base-chinese
training:
  num_train_epochs: 1
  per_device_train_batch_size: 8
  frozen_layers: 6
  encoder_learning_rate: 1.0e-4
  learning_rate: 2.0e-3
