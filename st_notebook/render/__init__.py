"""From a tree to something to look at. Users' text is escaped here, once for each format."""
