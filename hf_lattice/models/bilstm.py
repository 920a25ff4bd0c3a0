"""A BiLSTM that is exact under padding without packed sequences, which train several times slower on a CPU."""

import torch
from torch import nn


class BiLSTM(nn.Module):
    """Equations 2 to 4. Each row is reversed within its own length, so that padding comes last in both directions."""

    def __init__(self, *, inputs: int, hidden: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(inputs, hidden // 2)
        self.leftward = nn.LSTM(inputs, hidden // 2)

    def forward(self, embedded: torch.Tensor, lengths: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
        """`[tokens, batch, inputs]` and `[batch]` to `[places, hidden]`. The kernels want time first.

        `places` picks the states, as `token * batch + row`.
        """
        tokens, batch = embedded.shape[0], embedded.shape[1]
        steps = torch.arange(tokens, device=embedded.device)[:, None]
        mirrored = torch.where(steps < lengths, lengths - 1 - steps, steps)
        mirror = (mirrored * batch + torch.arange(batch, device=embedded.device)).flatten()
        # Half-precision LSTM kernels are missing on many CPUs.
        on_gpu = embedded.device.type != "cpu"
        with torch.autocast("cpu", enabled=False):
            embedded = embedded if on_gpu else embedded.to(next(self.parameters()).dtype)
            backwards = embedded.flatten(0, 1).index_select(0, mirror).view(tokens, batch, -1)
            rightward = self.rightward(embedded)[0].flatten(0, 1).index_select(0, places)
            leftward = self.leftward(backwards)[0].flatten(0, 1).index_select(0, mirror[places])
        return torch.cat([rightward, leftward], dim=1)
