"""The search page and its JSON API."""

from dendrosearch.web.app import create_app

__all__ = ["create_app"]
