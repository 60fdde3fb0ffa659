"""What an edit must keep of a text's meaning."""
