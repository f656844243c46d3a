"""Reviews: learning from marks which unread documents are likeliest to be relevant."""

REVIEWS = "reviews.sqlite"  # in the collection's folder
