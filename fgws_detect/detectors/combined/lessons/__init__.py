"""What a detector learns from rows that a person has labelled."""
