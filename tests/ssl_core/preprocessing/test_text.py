import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer

from ssl_core.preprocessing.encoding import fit_encoder
from ssl_core.preprocessing.terms import Term, Vocabulary
from ssl_core.preprocessing.text import TextCode
from ssl_core.utils.arrays import dense


@pytest.mark.parametrize(
    ("term", "document", "counts"),
    [
        (Term.WORDS, "The cat, the CAT!", {"the": 2, "cat": 2}),
        (Term.WORDS, "Café cafe\u0301—crème", {"café": 2, "crème": 1}),
        (Term.WORDS, "好电影ok", {"好": 1, "电": 1, "影": 1, "好电": 1, "电影": 1, "ok": 1}),
        (Term.WORDS_AND_SIGNS, "हिन्दी भाषा!! 👍", {"हिन्दी": 1, "भाषा": 1, "!": 2, "👍": 1}),
        (Term.GRAMS, "Да да", {" да": 2, "да ": 2, " да ": 2}),
    ],
)
def test_terms_of_any_script_are_counted_and_empty_texts_are_valid(term, document, counts):
    vocabulary, matrix = Vocabulary.fit([document, ""], term, weighted=False, keep_lone=True)
    assert dict(zip(vocabulary.terms, matrix.toarray()[0], strict=True)) == counts
    assert matrix[1:].nnz == vocabulary.encode([""]).nnz == vocabulary.encode(["unseen"]).nnz == 0


@pytest.mark.parametrize(
    ("term", "settings"), [(Term.WORDS, {}), (Term.GRAMS, {"analyzer": "char_wb", "ngram_range": (3, 4)})]
)
def test_tfidf_is_scikit_learns(term, settings):
    documents = ["red fish blue fish", "one fishes two", "red red sky", ""]
    reference = TfidfVectorizer(sublinear_tf=True, **settings).fit_transform(documents)
    assert_allclose(Vocabulary.fit(documents, term, True, True)[1].toarray(), reference.toarray())


@given(
    st.lists(st.none() | st.text("ab 中é.", max_size=12), min_size=1, max_size=9),
    st.sampled_from(["counts", "tfidf", "topics", "all"]),
)
def test_new_rows_are_encoded_as_training_rows_are(documents, encoding):
    code, matrix = TextCode.fit(pd.Series(documents), encoding)
    assert matrix.shape == (len(documents), len(code.kinds)) == (len(documents), len(code.names("text")))
    assert_allclose(dense(code.encode(pd.Series(documents))), dense(matrix), atol=1e-12)


def test_a_run_on_text_mentions_the_encoder_once():
    table = pd.DataFrame({"a": [f"the {i} red fish swam away" for i in range(9)], "x": np.arange(9.0) ** 2})
    (note,) = fit_encoder(table.assign(b=table["a"]))[0].notes
    assert "pretrained encoder" in note
    assert not fit_encoder(table[["x"]])[0].notes
