"""Prediction with expert advice: every expert's loss is seen each round."""
