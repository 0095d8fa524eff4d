"""When a run is made, and from which commit and skills."""

import time
from collections.abc import Sequence

from riverceval.config import Config
from riverceval.model.run import Origin
from riverceval.model.skill import Skill


def origin_of(config: Config, skills: Sequence[Skill]) -> Origin:
    commit = None
    # The text does not show it, and git would slow a short run by a tenth.
    if config.stdout != "text" or config.files or config.run_id:
        from riverceval.git.head import current_commit

        commit = current_commit()
    return Origin(time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), commit, skills)
