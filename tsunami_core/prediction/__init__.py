"""Status and damage-state probabilities of each building under a model."""
