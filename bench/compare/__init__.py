"""The same work by Cardwright, its peers and the `anki` library, in turns."""
