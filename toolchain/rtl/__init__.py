"""The RTL back end, through alkaid."""
