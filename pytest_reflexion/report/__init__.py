"""Ways to show a bundle. They read it as plain JSON, so that the quick commands stay quick."""
