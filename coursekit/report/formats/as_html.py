"""Writing a report as HTML that needs no other file."""

from base64 import b64encode
from html import escape
from pathlib import Path

from coursekit.report.formats.document import (
    Block,
    Code,
    Figure,
    Heading,
    Paragraph,
    Table,
    lines,
    needs_attention,
)

PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>{title}</title></head>
<body style="max-width:54rem;margin:2rem auto;padding:0 1rem;font:16px/1.55 system-ui,sans-serif">
<main>{body}</main></body></html>
"""


def _text(text: str) -> str:
    # A notebook would typeset whatever lies between two dollar signs in one text node.
    return "<br>".join(map(escape, lines(text))).replace("$", "<span>$</span>")


def _cell(label: str, text: str) -> str:
    flag = ' class="ck-attention"' if needs_attention(text) else ""
    return f'<td data-label="{escape(label)}"{flag}>{_text(text)}</td>'


def _on_a_phone(table: Table) -> str:
    """The class by which report.css fits a table to a narrow screen, if it needs one."""
    longest = max(len(cell) for row in table.rows for cell in row)
    if longest > 60 or len(table.header) > 6:
        return ' class="ck-cards"'
    return ' class="ck-wide"' if len(table.header) > 3 else ""


def _block(block: Block, demote: int) -> str:
    match block:
        case Heading(text, level):
            return f"<h{level + demote}>{_text(text)}</h{level + demote}>"
        case Paragraph(text):
            return f"<p>{_text(text)}</p>"
        case Table(header, rows):
            head = "".join(f'<th scope="col">{_text(name)}</th>' for name in header)
            body = "".join(f"<tr>{''.join(map(_cell, header, row))}</tr>" for row in rows)
            table = f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody>"
            return f"<table{_on_a_phone(block)}>{table}</table>"
        case Figure(png, caption):
            source = f"data:image/png;base64,{b64encode(png).decode()}"
            image = f'<img src="{source}" alt="{escape(caption)}">'
            return f"<figure>{image}<figcaption>{_text(caption)}</figcaption></figure>"
        case Code(_, text):
            return f"<pre><code>{escape(text)}</code></pre>"


def fragment(blocks: list[Block], demote: int = 0) -> str:
    """The report, for placing in a page whose own headings go ``demote`` levels deep."""
    style = Path(__file__).with_name("report.css").read_text(encoding="utf-8")
    body = "\n".join(_block(block, demote) for block in blocks)
    return (
        f'<style>{style}</style><div class="ck-report mathjax_ignore tex2jax_ignore">{body}</div>'
    )


def page(blocks: list[Block], title: str) -> bytes:
    return PAGE.format(title=escape(" ".join(lines(title))), body=fragment(blocks)).encode()
