"""Labelled faces: the Dataset type, label formats, the named sets and the practice faces."""
