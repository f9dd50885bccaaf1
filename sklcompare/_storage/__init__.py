"""The archive, the codecs that schemas are written in, and the upgrades of older formats."""
