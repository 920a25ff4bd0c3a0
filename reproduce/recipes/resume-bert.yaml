# Never run: it wants a GPU.
task: ner
description: The recipe is made for the Resume corpus (Zhang and Yang, 2018), which states no terms.
encoder: google-bert/bert-base-chinese
lexicon:
  encoder: google-bert/bert-base-chinese
