"""The manual as a site: `sphinx-build -W docs site`."""

import metaheur

project = "metaheur"
release = metaheur.__version__
html_title = f"metaheur {release}"
html_theme = "furo"
html_show_copyright = False
html_copy_source = False

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3  # The anchors that GitHub makes, so that a link works in both.

default_role = "code"
add_module_names = False
python_maximum_signature_line_length = 88
toc_object_entries_show_parents = "hide"
autodoc_default_options = {"members": True, "undoc-members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # NumPy's aliases would be spelt out over several lines each.
napoleon_attr_annotations = False
napoleon_use_ivar = True
strip_signature_backslash = True  # Keeps the underscore of a name such as `rules_`.


def setup(app):
    app.connect("autodoc-process-docstring", _drop_field_numbers)


def _drop_field_numbers(app, what, name, member, options, lines):
    """A named tuple's field has this in place of a docstring."""
    if lines and lines[0].startswith("Alias for field number"):
        lines.clear()
