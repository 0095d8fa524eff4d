import json

import pytest

from riverceval.model.reply import Reply
from riverceval.parsers.replies import parse_reply


@pytest.fixture(scope="session")
def parse():
    """Parses text, or a value as JSON, from a reviewer that ran in /checkout."""

    def parse_output(output, **options):
        text = output if isinstance(output, str) else json.dumps(output)
        return parse_reply(Reply(text=text, folders=("/checkout",)), **options)

    return parse_output


@pytest.fixture(scope="session")
def places(parse):
    return lambda output, **options: [finding.place for finding in parse(output, **options).findings]
