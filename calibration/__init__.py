"""How often sklcompare is wrong, measured on data sets where the truth is known."""
