"""The rules that prove a difference mechanical."""

from knowngood_filters.vocabulary import Vocabulary

terms = Vocabulary(__name__)
