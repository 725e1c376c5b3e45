"""Files and processes, handled one way everywhere."""
