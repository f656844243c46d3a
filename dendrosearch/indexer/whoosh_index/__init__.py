"""An ordinary Whoosh 2.7.4 index, written straight from postings that are already in arrays.

Whoosh's own writer spends its time sorting postings one by one in Python. These modules write
the same files in bulk; a property test holds them to what that writer gives.
"""
