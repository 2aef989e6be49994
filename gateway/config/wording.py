"""The `wording` setting: its checks, and which wording holds in a place."""

from collections.abc import Mapping

from channels.events import Place
from gateway.config.faults import Findings
from gateway.config.project import Project
from gateway.core.addresses import CONSOLE, PROGRAM
from gateway.core.notices import NOTICES, Wording, placeholders
from gateway.core.places import covering
from gateway.core.settings import nearest


def wording_at(project: Project, account: str, place: Place, seed: str | None = None) -> Wording:
    """That of `seed`, or else of the seed that answers there.

    A seed that speaks where it has no binding, or none any more, may be speaking to anyone.
    """
    bound = next((project.bindings[each] for each in covering(account, place) if each in project.bindings), None)
    speaker = project.seeds.get(seed) if seed else bound and bound[0]
    public = account not in (CONSOLE, PROGRAM) and (bound[1].is_public if bound else seed is not None)
    return Wording(project.settings.wording | (speaker.settings.wording if speaker else {}), public)


def wording_faults(wording: Mapping[str, str]) -> Findings:
    for key, text in wording.items():
        if problem := _problem(key, text):
            yield ("wording", key), problem


def _problem(key: str, text: str) -> str | None:
    if key not in NOTICES:
        near = nearest(key, NOTICES)
        return f"there is no such notice. {f'Did you mean `{near}`?' if near else '`seedgate schema seed` lists them.'}"
    if not text.strip():
        return "this is empty. Fill it in, or remove it"
    known = placeholders(NOTICES[key])
    try:
        unknown = placeholders(text) - known
    except ValueError:
        return "a brace has no partner. For a brace in the text, write {{ or }}"
    if unknown:
        offered = ", ".join(f"{{{name}}}" for name in sorted(known)) or "none"
        return f"`{{{min(unknown)}}}` is not a placeholder of this notice. It has {offered}"
    return None
