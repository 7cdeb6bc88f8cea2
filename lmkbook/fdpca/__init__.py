"""The detector of Júnior, Araújo, da Silva and Goldenstein (ICIP 2010), and its baselines."""
