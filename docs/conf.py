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
autodoc_preserve_defaults = True
napoleon_use_ivar = True
