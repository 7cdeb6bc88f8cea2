"""What every detector shares: images, named points, the face finder, frames and shapes."""
