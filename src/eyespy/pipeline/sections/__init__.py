"""The results of a study: one file for each, with its tables, figures and words.

To add one, put NAME.py and NAME.html here. Nothing lists them. voice_onsets is a short example.

NAME.py holds:

- ``PLACE``, a number that orders the sections, and ``TITLE``, the heading. Sections with one
  title share the heading.
- ``applies(study)``, which asks what the ``StudyData`` have, never what a task is called.
- ``build(study)``, which returns a ``Section``. Its figures are drawn later, on another thread.

NAME.html only formats: every count, mean and choice of rows is made in ``build``. Its text stands
under the heading. It may define the macros ``notice``, ``opening``, ``finding``, ``methods`` and
``analysis`` for other places on the page: see ``report.page.Words``.
A section without words has no template.
"""
