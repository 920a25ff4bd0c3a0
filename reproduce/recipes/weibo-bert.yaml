# CGN on BERT, cut to what a CPU can do in 40 minutes. On a GPU, try --frozen-layers 0 --epochs 10.
task: ner
description: >-
  The recipe is made for Weibo NER, labelled by Peng and Dredze (2015) and revised by He and Sun (2017). Its labels are
  under CC BY-SA 3.0 and its text under Weibo's terms.
encoder: google-bert/bert-base-chinese
lexicon:
  encoder: google-bert/bert-base-chinese
training:
  num_train_epochs: 4
  per_device_train_batch_size: 8
  frozen_layers: 6
  encoder_learning_rate: 1.0e-4
  learning_rate: 2.0e-3
  average_weights: true
