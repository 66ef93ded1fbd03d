"""A PyTorch policy: the task passes tensors to `search`, and l2s trains the modules that made them."""

from l2s._util.extras import needing

with needing("torch"):
    from l2s.integrations.torch.network import Neural

__all__ = ["Neural"]
