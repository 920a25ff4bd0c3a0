"""Tiny corpora and recipes in a folder, and `hf-lattice train` on them."""

import json

import yaml
from safetensors.torch import load_file

from hf_lattice.cli.main import main
from hf_lattice.train.arguments import training_arguments
from hf_lattice.train.checkpointing import OutputFolder
from hf_lattice.train.trainer import LatticeTrainer
from tests.tiny import PAIRS, SENTENCES, tiny_cgn, tiny_gmn, tiny_lexicon

SIZES = {
    "ner": {"embedding_size": 12, "hidden_size": 16, "gat_heads": 2, "gat_head_size": 4, "gat_output_size": 12},
    "match": {"hidden_size": 12, "perspectives": 3, "encoder_layers": 1, "encoder_heads": 2, "max_length": 64},
}
DROPOUTS = {
    "ner": ["embedding_dropout", "word_vector_dropout", "hidden_dropout", "character_dropout", "word_dropout"],
    "match": ["dropout", "encoder_dropout", "word_dropout"],
}
RECORDS = {"ner": SENTENCES + SENTENCES[:2], "match": PAIRS * 2}


def no_dropout(task):
    return ["--set", *(f"{name}=0" for name in DROPOUTS[task])]


def tiny_trainer(path, task="ner", *, config=None, dev=None, stage="", pretrained=False, **settings):
    """Two steps an epoch on a tiny model, with no dropout unless `config` is given, and no checkpoints."""
    config = dict.fromkeys(DROPOUTS[task], 0.0) if config is None else config
    model, tokenizer = {"ner": tiny_cgn, "match": tiny_gmn}[task](**config)
    usual = {"num_train_epochs": 1, "per_device_train_batch_size": 4, "learning_rate": 0.02, "use_cpu": True}
    args = training_arguments(usual | {"save_strategy": "no"} | settings, str(path))
    dev = RECORDS[task] if dev is None else dev
    folder = OutputFolder(path, overwrite=False)
    return LatticeTrainer(model, tokenizer, args, RECORDS[task], dev, folder, stage=stage, pretrained=pretrained)


def fitted(trainer):
    trainer.fit()
    return trainer


class Workplace:
    def __init__(self, folder):
        self.folder = folder
        tiny_lexicon().save(folder / "lexicon")
        for task, records in RECORDS.items():
            self.corpus(task, records)
            training = {"num_train_epochs": 2, "per_device_train_batch_size": 2, "learning_rate": 0.02, "use_cpu": True}
            (folder / f"{task}.yaml").write_text(
                yaml.safe_dump({"start": "none", "model": SIZES[task], "training": training})
            )

    def corpus(self, name, records):
        path = self.folder / f"{name}.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return str(path)

    def flags(self, task, *extra, output="out", dev=True, lexicon=True):
        files = {"train": f"{task}.jsonl", "recipe": f"{task}.yaml", "output": output}
        files |= {"dev": f"{task}.jsonl"} if dev else {}
        files |= {"lexicon": "lexicon"} if lexicon else {}
        kept = {flag: name for flag, name in files.items() if flag == "train" or f"--{flag}" not in extra}
        return [*(f"--{flag}={self.folder / name}" for flag, name in kept.items()), *map(str, extra)]

    def train(self, task, *extra, output="out", **options):
        assert main(["train", task, *self.flags(task, *extra, output=output, **options)]) == 0
        return json.loads((self.folder / output / "metrics.json").read_text("utf-8"))

    def weights(self, output="out"):
        return load_file(self.folder / output / "model.safetensors")
