"""scikit-learn estimators: the learner on its own, sets of labels, a sequence tagger, and any task."""

from l2s._util.extras import needing

with needing("sklearn"):
    from l2s.integrations.sklearn.classifier import CostSensitiveClassifier
    from l2s.integrations.sklearn.estimator import TaskEstimator
    from l2s.integrations.sklearn.multilabel import MultiLabelClassifier
    from l2s.integrations.sklearn.tagger import SequenceTagger

__all__ = ["CostSensitiveClassifier", "MultiLabelClassifier", "SequenceTagger", "TaskEstimator"]
