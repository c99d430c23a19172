"""The `url` kind: an HTTP response, and the page that it renders."""
