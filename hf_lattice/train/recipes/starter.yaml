# The starter's last stage: from `starter-mixed`, on the corpus alone. `python -m reproduce.starter` runs it.
task: ner
training:
  num_train_epochs: 2
  learning_rate: 5.0e-4
