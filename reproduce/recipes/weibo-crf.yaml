task: ner
description: >-
  The recipe is made for Weibo NER, labelled by Peng and Dredze (2015) and revised by He and Sun (2017). Its labels are
  under CC BY-SA 3.0 and its text under Weibo's terms.
model:
  decoder: crf
training:
  num_train_epochs: 15
  adversarial: 0.08
  learning_rate: 5.0e-3
  encoder_learning_rate: 1.0e-3
  tune_threshold: false
