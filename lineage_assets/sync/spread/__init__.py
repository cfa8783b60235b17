"""Spreads the parsing of a harvest over machines that share only the store.

The machines record nothing. They stage each unit's result under a digest of all that it was made from. One
ordinary scan then takes those that fit, and parses the rest. So a share that is lost, repeated or out of
date costs time, and cannot change the graph.
"""
