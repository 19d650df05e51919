"""Messages as the UI shows them."""

import re

_UI_REMEDIES = {
    "add --unvalidated": "set `unvalidated: true` in the launchpad",
    "`oncostrata run --force`": "Materialize all and the run tag `oncostrata/force=true`",
    "`oncostrata run`": "Materialize all",
    "Bring that up to date first": "Materialise that first, or pick both in Materialize all",
    ", or name the study with --study": "",
}
_MARKUP = re.compile(
    r"""
    [*~]
    | (?<![^\W_])_ | _(?![^\W_])  # emphasis, which an underscore inside a word is not
    | <(?=\S)                     # HTML and links
    | \](?=[(\[:])                # links and pictures
    | &(?=\#?\w+;)
    | \\(?=[^\w\s]|_)
    | ^[\#>|+=-]
    """,
    re.VERBOSE | re.MULTILINE,
)


def with_ui_remedies(message: str) -> str:
    """What can only be done with a command, such as erasing a patient, still names that command."""
    for command, remedy in _UI_REMEDIES.items():
        message = message.replace(command, remedy)
    return message


def as_description(message: str) -> str:
    """Users' names must stay text. One page renders a check's description as Markdown and another prints it as it is,
    so only what would act as markup is escaped."""
    return _MARKUP.sub(r"\\\g<0>", with_ui_remedies(message))
