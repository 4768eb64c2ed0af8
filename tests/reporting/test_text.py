import pytest

from reporting.formatting import bayes_factor, estimate, listed, number, p_phrase, p_value, percent
from reporting.markup import render_markdown


@pytest.mark.parametrize(
    ("shown", "text"),
    [
        (number(-0.0001), "0.000"),
        (number(-1234.56, 1), "−1,234.6"),
        (number(float("nan")), "–"),
        (estimate(0.7912, (0.73, 0.84)), "0.791 (0.730 to 0.840)"),
        (estimate(27.7, (26.6, None), 1, missing="NR"), "27.7 (26.6 to NR)"),
        (estimate(None, None), "–"),
        (percent(0.002), "<1%"),
        (percent(0.998), ">99%"),
        (percent(1), "100%"),
        (p_value(0.0496), "0.050"),
        (p_phrase(1e-9), "p < 0.0001"),
        (bayes_factor({"value": 10_000, "is_bound": True}), ">10,000"),
        (bayes_factor({"value": 3.014, "is_bound": False}), "3.01"),
        (listed(list("abcde"), 3), "a, b and 3 others"),
    ],
)
def test_numbers(shown, text):
    assert shown == text


@pytest.mark.parametrize(
    ("markdown", "present", "absent"),
    [
        ("<script>alert(1)</script>", "&lt;script&gt;", "<script"),
        ("[a](javascript:alert(1))", "[a]", "href"),
        ("[a](JaVa&#83;cript:alert(1))", "[a]", "href"),
        ("[a](data:image/png;base64,AA)", "[a]", "href"),
        ("[a](http://[)", "a", "<script"),
        ("![a \\<b>](https://example.org/pixel.png)", "a &lt;b&gt;", "example.org"),
        ("[a](https://example.org)", 'href="https://example.org" rel="nofollow', "target"),
        ("# Title", "<h2>Title</h2>", "<h1"),
        ("| a |\n|--:|\n| 1 |", 'class="align-right"', "style"),
    ],
)
def test_markdown(markdown, present, absent):
    html = render_markdown(markdown)
    assert present in html
    assert absent not in html
