"""Supervised descent, after Xiong and De la Torre (CVPR 2013): learn the steps, not the scores."""
