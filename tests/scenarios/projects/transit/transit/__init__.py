"""Boards, fares and cards for a tram network."""
