"""What the features need to know of transformers' and the engines' insides."""
