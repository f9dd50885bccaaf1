import runpy
from pathlib import Path

from sphinx.util import logging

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


def run_the_tutorial(app, error):
    """Draw the built manual's pictures afresh, and warn of a page whose text is stale."""
    if error or app.builder.format != "html":
        return
    generate = runpy.run_path(str(Path(app.confdir) / "generate.py"))
    for page, text in generate["pages"](Path(app.outdir) / "_images").items():
        if text != generate["read"](page):
            logging.getLogger(__name__).warning(f"{page} is stale; run python docs/generate.py.")


def setup(app):
    app.connect("build-finished", run_the_tutorial)
