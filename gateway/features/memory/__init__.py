"""What a seed remembers beyond a conversation's recent turns."""
