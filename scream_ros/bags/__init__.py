"""Reading and writing bags. Files are streamed in the order they were written."""
