from itertools import product

from coursekit.tables import quoting


def unquoted(line):
    try:
        return quoting.unquote(line, ",")
    except ValueError as error:
        return str(error)


def test_the_short_cut_agrees_with_the_full_rule_on_every_short_text(monkeypatch):
    texts = ["".join(letters).encode() + b"\n" for letters in product('"a,\n', repeat=7)]
    taken = [text for text in texts if quoting._protects_nothing(b"\n" + text, ",")]
    quickly = list(map(unquoted, taken))
    monkeypatch.setattr(quoting, "_protects_nothing", lambda block, separator: False)
    assert b'"a","a"\n' in taken
    assert quickly == list(map(unquoted, taken))
