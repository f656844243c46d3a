"""Reviews: learning from marks which unread documents are likeliest to be relevant."""
