from sklcompare import __version__

project, release = "sklcompare", __version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]
exclude_patterns = ["_build"]
myst_heading_anchors = 3
# scikit-learn generates set_fit_request, with links that lead only into its own manual.
autodoc_default_options = {"members": True, "exclude-members": "set_fit_request"}
autodoc_typehints = "none"
numpydoc_show_class_members = False
# A reference that leads nowhere fails the build, unless it is to another project's name.
nitpicky = True
nitpick_ignore_regex = [("py:.*", r"(sklearn|numpy|scipy|pandas|matplotlib|joblib)\..*")]
default_role = "literal"
html_theme = "furo"
html_title = project
html_show_copyright = False
