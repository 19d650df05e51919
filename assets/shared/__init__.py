"""The steps that several assets have in common."""
