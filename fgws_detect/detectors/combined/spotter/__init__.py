"""A small transformer that tags changed words. Only a stored detector has one."""
