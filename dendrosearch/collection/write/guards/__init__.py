"""The guard against loss, which refuses a change that is more likely a mistake."""
