"""Readers, the split, the batch contract and the LightningDataModules."""
