"""Putting recorded state back: over the live sources, or into a folder."""

from knowngood_filters.vocabulary import Vocabulary

endpoint_words = Vocabulary(__package__)
