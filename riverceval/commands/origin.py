"""When a run is made, and from which commit and skills."""

import time
from collections.abc import Sequence

from riverceval.model.run import Origin
from riverceval.model.skill import Skill
from riverceval.options import Options


def origin_of(options: Options, skills: Sequence[Skill]) -> Origin:
    commit = None
    # The text does not show it, and git would slow a short run by a tenth.
    if options.output.stdout != "text" or options.output.files or options.history.run_id:
        from riverceval.git.commits import current_commit

        commit = current_commit()
    return Origin(time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), commit, skills)
