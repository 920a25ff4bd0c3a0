task: ner
description: >-
  The recipe is made for Weibo NER, labelled by Peng and Dredze (2015) and revised by He and Sun (2017). Its labels are
  under CC BY-SA 3.0 and its text under Weibo's terms.
training:
  num_train_epochs: 15
