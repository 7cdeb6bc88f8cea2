"""Convolutional networks: PyTorch trains them, and ONNX Runtime runs them."""
