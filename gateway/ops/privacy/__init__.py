"""What is kept about people: exporting it, erasing it, and letting it expire."""
