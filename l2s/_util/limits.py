"""The sizes past which l2s refuses input. Each is far above anything real."""

ACTIONS = 16_384
"""Actions of one learner."""

FEATURES = 10_000_000
"""Features of one example."""

DIMENSIONS = 4_096
"""Of a word's vector."""

COLUMNS = 64
"""Extra columns of a token."""

HISTORY = 64
"""Earlier actions that `history` can read."""

STEPS = 1_000_000
"""Decisions in one episode, unless the task sets `max_steps`."""

VALUE = 1e30
"""The magnitude of a feature's value, a loss, a cost or a weight."""

BEAM = 100_000
"""Hypotheses in a beam, and outputs of `nbest`."""

LATTICE_WIDTH = 10_000
"""States at one step of a lattice."""

LATTICE_EDGES = 20_000_000
"""Edges of one item's lattice."""

OUTPUTS = 1_000_000
"""Outputs of one item in a search over whole outputs, and the decisions that it reads for them."""
