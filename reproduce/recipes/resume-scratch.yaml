# With no pretraining: the like-for-like comparison with the paper.
task: ner
start: none
description: The recipe is made for the Resume corpus (Zhang and Yang, 2018), which states no terms.
lexicon:
  encoder: google-bert/bert-base-chinese
model:
  decoder: crf
training:
  num_train_epochs: 10
  adversarial: 0.08
