"""All that writes to a collection: builds, changes and new trees."""
