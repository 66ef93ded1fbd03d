"""The insides of the linear learner."""
