from sklcompare import __version__

project, release = "sklcompare", __version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]
exclude_patterns = ["_build", "tables"]
myst_heading_anchors = 3
autodoc_default_options = {"members": True}
autodoc_typehints = "none"
numpydoc_show_class_members = False
html_theme = "furo"
html_title = project
html_show_copyright = False
