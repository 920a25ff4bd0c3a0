"""Which weights are trained, and at what rate."""

import torch
from torch import nn
from transformers import Trainer

from hf_lattice.io.errors import InputError
from hf_lattice.models.modeling_lattice import LatticePreTrainedModel
from hf_lattice.train.arguments import LatticeTrainingArguments

_PRETRAINED_MODULES = ("embeddings", "words", "compose", "word_input", "encoder", "sentence_pooling")


def build_optimizer(
    model: LatticePreTrainedModel, args: LatticeTrainingArguments, pretrained: bool
) -> torch.optim.Optimizer:
    """Only matrices decay. `encoder_learning_rate` covers the encoder and, if that is a small one that was
    `pretrained`, the embeddings and word layers that were pretrained with it.
    """
    covered = _PRETRAINED_MODULES if pretrained and model.config.encoder_config is None else ("encoder",)
    groups: dict[tuple[float, float], list[torch.Tensor]] = {}
    for name, parameter in model.named_parameters():
        custom = args.encoder_learning_rate if name.partition(".")[0] in covered else None
        rate = args.learning_rate if custom is None else custom
        groups.setdefault((rate, args.weight_decay if parameter.dim() > 1 else 0.0), []).append(parameter)
    cls, options = Trainer.get_optimizer_cls_and_kwargs(args, model)
    for option in filter(None, (args.optim_args or "").split(",")):  # transformers skips those that it does not know.
        key = option.partition("=")[0].strip()
        if key not in options.keys() - {"lr", "weight_decay"} or args.optim.value.startswith(("adamw", "adafactor")):
            raise InputError(f"optim_args cannot set {key!r} for the optimiser {args.optim.value}")
    listed = [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
    optimizer: torch.optim.Optimizer = cls(listed, **options)
    return optimizer


def freeze_lower_layers(model: LatticePreTrainedModel, count: int) -> None:
    """Freezes the encoder's first `count` layers and all that comes before them, such as its embeddings."""
    if model.config.encoder_config is None:
        raise InputError("frozen_layers needs a pretrained encoder; see --encoder")
    depth = model.encoder.config.num_hidden_layers
    stacks = [part for part in model.encoder.modules() if isinstance(part, nn.ModuleList) and len(part) == depth]
    if not stacks:
        raise InputError("frozen_layers cannot be used with this encoder, whose layers share their weights")
    if not 0 < count <= depth:
        raise InputError(f"frozen_layers must be from 0 to the encoder's {depth} layers, not {count}")
    *_, last = stacks[0][count - 1].parameters()
    for parameter in model.encoder.parameters():
        parameter.requires_grad_(False)
        if parameter is last:
            break
