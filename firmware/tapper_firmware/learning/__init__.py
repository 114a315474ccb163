"""Scoring and learning on the board. Start from `learner.Learner`, or `reference.Reference` with no model.

Nothing is imported here, so that the host can use `policy` and `state` without viper.
"""
