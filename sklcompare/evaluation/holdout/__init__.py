"""A held-out set as people hold it, read into the arrays that each metric takes."""
