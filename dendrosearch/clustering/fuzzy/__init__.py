"""FT-Sim (Alouane Ksour, Sassi Hidri and Barkaoui 2013), and the fuzzy c-means that splits it."""
