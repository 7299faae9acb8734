"""Neural networks as operators. They need PyTorch, which is imported only once one is made."""
