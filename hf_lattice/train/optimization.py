"""The optimiser and its groups of weights."""

import torch
from transformers import Trainer

from hf_lattice.io.errors import InputError
from hf_lattice.models.modeling_lattice import LatticePreTrainedModel
from hf_lattice.train.arguments import LatticeTrainingArguments

_PRETRAINED_MODULES = ("embeddings", "words", "compose", "word_input", "encoder")


def build_optimizer(
    model: LatticePreTrainedModel, args: LatticeTrainingArguments, pretrained: bool
) -> torch.optim.Optimizer:
    """Only matrices decay. `encoder_learning_rate` covers the encoder and, if that is a small one that was
    `pretrained`, the embeddings and word layers that were pretrained with it.
    """
    covered = _PRETRAINED_MODULES if pretrained and model.config.encoder_config is None else ("encoder",)
    groups: dict[tuple[float, float], list[torch.Tensor]] = {}
    for name, parameter in model.named_parameters():
        own = args.encoder_learning_rate if name.partition(".")[0] in covered else None
        rate = args.learning_rate if own is None else own
        groups.setdefault((rate, args.weight_decay if parameter.dim() > 1 else 0.0), []).append(parameter)
    cls, options = Trainer.get_optimizer_cls_and_kwargs(args, model)
    for option in filter(None, (args.optim_args or "").split(",")):  # transformers skips those that it does not know.
        key = option.partition("=")[0].strip()
        if key not in options.keys() - {"lr", "weight_decay"} or args.optim.value.startswith(("adamw", "adafactor")):
            raise InputError(f"optim_args cannot set {key!r} for the optimiser {args.optim.value}")
    listed = [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
    optimizer: torch.optim.Optimizer = cls(listed, **options)
    return optimizer
