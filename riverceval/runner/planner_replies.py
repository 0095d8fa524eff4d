"""Reads the answer of a command or a model that plans: a JSON array of skill ids, best first."""

from riverceval.model.reply import Reply
from riverceval.model.skill import Catalogue
from riverceval.parsers.json_text import json_values
from riverceval.parsers.reading import unreadable
from riverceval.secrets import hide_in_log
from riverceval.text import clip


def ids_in(reply: Reply, catalogue: Catalogue) -> list[str]:
    """Raises ReviewerError for any other reply, and for an id that no skill has."""
    try:
        values = json_values(reply.text)
    except RecursionError:
        values = []
    if len(values) != 1 or not isinstance(values[0], list) or not all(isinstance(id, str) for id in values[0]):
        cause = f'it is not a JSON array of ids: "{clip(hide_in_log(reply.text.strip()), 160)}"'
        raise unreadable(f"{cause}; {reply.ending}" if reply.ending else cause)
    for name in values[0]:
        if not catalogue.find(name):
            raise unreadable(f'it names the unknown skill "{clip(name, 100)}"; {catalogue.hint_for(name)}')
    return list(dict.fromkeys(map(catalogue.id_of, values[0])))
