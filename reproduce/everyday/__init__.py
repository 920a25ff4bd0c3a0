"""Model-labelled sentences for the starter, and the code that fills their slots."""
