description: What tells apart tables of one name on different hosts. NULL where it is unknown or not needed.
kind: inline
