from hypothesis import given
from hypothesis import strategies as st

from ssl_core.report.charts import Series, chart

values = st.lists(st.floats(-1e12, 1e12).map(lambda value: round(value, 9)) | st.just(float("nan")), max_size=6)


@given(values)
def test_points_and_distinct_ticks_lie_inside_the_axes(xs):
    plot = chart("", [Series("", xs, xs)])
    pixels, texts = zip(*plot.x.ticks, strict=True)
    assert len(set(texts)) == len(texts)
    assert all(plot.x.start <= x <= plot.x.end for x in [*pixels, *(x for x, _ in plot.series[0].points)])
