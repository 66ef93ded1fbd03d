"""For `scoring=`."""

from l2s._util.extras import needing
from l2s.integrations.crfsuite.metrics import flat_accuracy_score, sequence_accuracy_score

with needing("sklearn"):
    from sklearn.metrics import make_scorer

flat_accuracy = make_scorer(flat_accuracy_score)
sequence_accuracy = make_scorer(sequence_accuracy_score)
