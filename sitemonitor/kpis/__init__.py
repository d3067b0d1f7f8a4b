"""Every figure is computed here, once: pages, reports, exports and the API only show them."""
