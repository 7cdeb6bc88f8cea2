"""What every detector shares: images, named points, frames and shapes."""
