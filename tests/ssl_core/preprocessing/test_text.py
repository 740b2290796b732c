import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer

from ssl_core.preprocessing.text import TextCode


@pytest.mark.parametrize(
    ("document", "counts"),
    [
        ("The cat, the CAT!", {"the": 2, "cat": 2}),
        ("Café cafe\u0301—crème", {"café": 2, "crème": 1}),
        ("好电影ok", {"好": 1, "电": 1, "影": 1, "好电": 1, "电影": 1, "ok": 1}),
        ("हिन्दी भाषा", {"हिन्दी": 1, "भाषा": 1}),
    ],
)
def test_words_of_any_script_are_counted_and_empty_texts_are_valid(document, counts):
    code, matrix = TextCode.fit(pd.Series([document, "", None]), "counts")
    assert dict(zip(code.words, matrix.toarray()[0], strict=True)) == counts
    assert matrix[1:].nnz == code.encode(pd.Series([None, "unseen"])).nnz == 0


def test_tfidf_is_scikit_learns():
    documents = pd.Series(["red fish blue fish", "one fish two", "red red sky", ""])
    code, matrix = TextCode.fit(documents, "tfidf")
    reference = TfidfVectorizer(sublinear_tf=True, vocabulary=code.words).fit_transform(documents)
    assert_allclose(matrix.toarray(), reference.toarray())


@given(st.lists(st.text("ab 中é.", max_size=12), min_size=1, max_size=9), st.sampled_from(["counts", "tfidf"]))
def test_new_rows_are_encoded_as_training_rows_are(documents, encoding):
    code, matrix = TextCode.fit(pd.Series(documents), encoding)
    assert_allclose(code.encode(pd.Series(documents)).toarray(), matrix.toarray())
