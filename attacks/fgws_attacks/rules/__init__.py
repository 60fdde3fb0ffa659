"""Semantically equivalent adversarial rules, or SEARs (Ribeiro, Singh and Guestrin, ACL 2018)."""
