"""What users fit from their own pictures: priors and calibrations."""
