"""Compare the words of two domains. Words are whole and case-folded, whatever features a method uses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textda.features.words.tokens import PUNCTUATION, batches, tokenise

CLEAR_Z = 4  # of thousands of words, some pass 3 by chance


@dataclass(frozen=True)
class Vocabulary:
    """For each word, its `uses` and the number of `documents` that have it."""

    n_documents: int
    uses: Counter[str]
    documents: Counter[str]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Vocabulary":
        uses: Counter[str] = Counter()
        documents: Counter[str] = Counter()
        for batch in batches(texts):
            tokens = tokenise(batch)
            tokens = tokens.keep(tokens.kinds != PUNCTUATION)
            _, first, word, counts = np.unique(tokens.hashes, True, True, True)
            document = np.repeat(np.arange(len(batch)), np.diff(tokens.ends, prepend=0))
            pairs = np.sort(word * len(batch) + document)
            present = pairs[np.diff(pairs, prepend=-1) > 0] // len(batch)
            words = tokens.spell(first)
            uses.update(dict(zip(words, counts.tolist(), strict=True)))
            documents.update(dict(zip(words, np.bincount(present).tolist(), strict=True)))
        return cls(len(texts), uses, documents)

    @property
    def novelty(self) -> float:
        """The share of the text in words that no other document has: what to expect of a new one, with no shift."""
        alone = sum(self.uses[word] for word, count in self.documents.items() if count == 1)
        return alone / max(self.uses.total(), 1)

    def share(self, word: str) -> float:
        """Of the documents."""
        return self.documents[word] / self.n_documents

    def unseen_in(self, other: "Vocabulary") -> Counter[str]:
        """The uses of the words that `other` lacks."""
        return Counter({word: count for word, count in self.uses.items() if word not in other.uses})

    def typical(self, other: "Vocabulary", count: int) -> list[str]:
        """The words whose share of documents most surely exceeds that in `other`, by a two-proportion z-score."""
        words = list(self.documents)
        here, there = (np.array([side.documents[word] for word in words]) for side in (self, other))
        pooled = (here + there) / (self.n_documents + other.n_documents)
        error = np.sqrt(pooled * (1 - pooled) * (1 / self.n_documents + 1 / other.n_documents) + 1e-18)
        scores = (here / self.n_documents - there / other.n_documents) / error
        return [words[at] for at in np.argsort(-scores, kind="stable")[:count] if scores[at] >= CLEAR_Z]
