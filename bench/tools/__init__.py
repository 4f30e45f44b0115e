"""Every tool of Cardwright, over every transport."""
