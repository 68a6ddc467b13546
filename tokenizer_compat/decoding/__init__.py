"""The C decoder behind `decode`, `batch_decode` and `DecodeStream`."""
