"""One latent Gaussian model of the damage, fitted to the first inspections after an event."""
