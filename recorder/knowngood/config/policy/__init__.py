"""What each path and table is, and what is kept of it."""

from knowngood_filters.vocabulary import Vocabulary

name_words = Vocabulary(__package__)
