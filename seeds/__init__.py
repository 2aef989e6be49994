"""The starter project that ships in the wheel."""
