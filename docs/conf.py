"""The manual as a site: sphinx-build -W -c docs . build/manual

The pages are plain Markdown. The site's menu is made from the headings and links of index.md.
"""

import re

from pygments.lexers.special import TextLexer

project = html_title = "eyespy"
extensions = ["myst_parser"]
root_doc = "docs/index"
include_patterns = ["CHANGELOG.md", "docs/**", "hardware/*.md"]
exclude_patterns = [".*", "build", "src", "tests", "demo-study"]
myst_heading_anchors = 3
smartquotes = False
html_theme = "furo"
html_show_copyright = False
html_copy_source = False


def add_menu(app, page, source):
    if page != root_doc:
        return
    for part in source[0].split("\n## ")[1:]:
        entries = re.findall(r"^\| \[([^\]]+)\]\(([^)#]+)\.md\)", part, re.M)
        lines = [f":caption: {part.splitlines()[0]}", ":hidden:"]
        lines += [f"{title} <{path}>" for title, path in entries]
        source[0] += "\n```{toctree}\n" + "\n".join(lines) + "\n```\n"


def setup(app):
    app.connect("source-read", add_menu)
    # Pygments has no colours for CSV.
    app.add_lexer("csv", TextLexer)
