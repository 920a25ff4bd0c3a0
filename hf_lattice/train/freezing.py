"""Freezing the lower layers of a pretrained encoder, which spares their backward pass."""

from torch import nn

from hf_lattice.io.errors import InputError
from hf_lattice.models.modeling_lattice import LatticePreTrainedModel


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
