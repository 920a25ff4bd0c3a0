# The paper's equations, with the sizes and the optimiser of its authors' Weibo script. We do not have their
# vectors, so the lexicon is that of `weibo`; pass theirs with --lexicon. For the fusion in their released code, add
# --set fusion=weighted_scores
task: ner
start: none
description: >-
  The recipe is made for Weibo NER, labelled by Peng and Dredze (2015) and revised by He and Sun (2017). Its labels are
  under CC BY-SA 3.0 and its text under Weibo's terms.
lexicon:
  encoder: google-bert/bert-base-chinese
  character_size: 256
tokenizer:
  fold_digits: true
model:
  decoder: crf
  embedding_size: 256
  hidden_size: 300
  gat_heads: 5
  gat_head_size: 30
  gat_output_heads: 1
  gat_output_size: 33  # The number of tags, as in their script.
  fusion: hidden
  word_projection: false
  word_input: false
  word_features: false
  word_dropout: 0.0
  character_dropout: 0.0
  embedding_dropout: 0.6
  word_vector_dropout: 0.4
  hidden_dropout: 0.0
training:
  num_train_epochs: 150
  per_device_train_batch_size: 10
  optim: sgd
  learning_rate: 0.01  # Their 0.001 is on a loss summed over the batch; ours is a mean.
  epoch_decay: 0.99
  warmup_steps: 0
  weight_decay: 5.0e-9
  max_grad_norm: 0.0
  average_weights: false
  patience: 0
