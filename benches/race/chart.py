"""The race's leads as a bar chart."""

import math

LABELS, BARS, ROW, TOP = 120, 480, 20, 30


def bar_chart(leads: dict[str, float]) -> str:
    """An SVG with a bar for each query, and a line where the fastest peer stands."""
    unit, bottom = BARS / math.ceil(max(1, *leads.values())), TOP + ROW * len(leads)
    marks = [
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LABELS}" y="18">Times as fast as the fastest peer (the line is 1)</text>',
    ]
    for row, (name, lead) in enumerate(leads.items()):
        y = TOP + row * ROW
        marks += [
            f'<text x="{LABELS - 8}" y="{y + 13}" text-anchor="end">{name}</text>',
            f'<rect x="{LABELS}" y="{y + 2}" width="{lead * unit:.1f}" height="{ROW - 5}" fill="#4a78b5"/>',
            f'<text x="{LABELS + max(lead, 1) * unit + 5:.1f}" y="{y + 13}">{lead:.1f}</text>',
        ]
    marks.append(f'<path d="M{LABELS + unit:.1f} {TOP}V{bottom}" stroke="black"/>')
    size = f'width="{LABELS + BARS + 40}" height="{bottom + 10}"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">', *marks, "</svg>\n"]
    )
