"""The detector of Rapp, Senechal, Bailly and Prevost (FG 2011): one multi-kernel SVM a point."""
