"""Turn the answers of the real tools into evidence."""
