"""What a program that was written for transformers 4 needs in order to run on 5."""
