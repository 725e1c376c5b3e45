"""What a meaningful difference is about, and how much it matters."""

from knowngood_filters.vocabulary import Vocabulary

lexicon = Vocabulary(__name__)
