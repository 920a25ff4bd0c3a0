# With no pretraining: the like-for-like comparison with the paper.
task: ner
start: none
description: >-
  The recipe is made for Weibo NER, labelled by Peng and Dredze (2015) and revised by He and Sun (2017). Its labels are
  under CC BY-SA 3.0 and its text under Weibo's terms.
lexicon:
  encoder: google-bert/bert-base-chinese
model:
  decoder: crf
training:
  num_train_epochs: 15
  adversarial: 0.08
  learning_rate: 5.0e-3
