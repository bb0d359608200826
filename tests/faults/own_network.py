from torch import nn


class Wide(nn.Module):
    def __init__(self, input_shape, size):
        super().__init__()
        self.inner = nn.Linear(input_shape[0], size)

    def forward(self, rows):
        return self.inner(rows).relu()
