"""Training data, cross-validation splits, feature selection and model fitting."""
