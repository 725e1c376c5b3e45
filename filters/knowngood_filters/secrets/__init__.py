"""Finding secrets, and putting placeholders in their place."""

from knowngood_filters.vocabulary import Vocabulary

keywords = Vocabulary(__name__)
