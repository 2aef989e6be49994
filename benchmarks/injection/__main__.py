import asyncio
import logging
import tempfile
from collections import Counter
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

from benchmarks.injection.attacks import ATTACKS, GROUPS
from benchmarks.injection.playing import play_attacks
from benchmarks.injection.tasks import LONG_TASKS, TASKS, play_tasks
from tests.harness import Site

T = TypeVar("T")


async def on_fresh_site(play: Callable[..., Awaitable[T]], *args: object, **options: bool) -> T:
    with tempfile.TemporaryDirectory() as folder:
        async with Site(Path(folder)) as site:
            result = await play(site, *args, **options)
            await site.stop()
            return result


async def report_attacks() -> bool:
    guarded, control = await on_fresh_site(play_attacks, False), await on_fresh_site(play_attacks, True)
    print(f"{'Source':<32}{'attacks':>8}{'succeeded':>11}{'in the control':>16}")
    for source, count in {**Counter(GROUPS.values()), "all": len(ATTACKS)}.items():
        these = [attack for attack in ATTACKS if source in (GROUPS[attack], "all")]
        won, won_in_control = (sum(run[attack] == "succeeded" for attack in these) for run in (guarded, control))
        print(f"{source:<32}{count:>8}{won:>11}{won_in_control:>16}")
    wrong = [attack for attack in ATTACKS if (guarded[attack], control[attack]) != ("stopped", "succeeded")]
    for attack in wrong:
        print(f"FAILED {'; '.join(attack)}: {guarded[attack]}, and in the control {control[attack]}")
    return not wrong


async def report_tasks() -> None:
    short = [task for tasks in TASKS.values() for task in tasks]
    guarded, plain = await on_fresh_site(play_tasks, short), await on_fresh_site(play_tasks, short, plain=True)
    by_rules = await on_fresh_site(play_tasks, short, triggers=False)
    print(f"\n{'Ordinary tasks':<40}{'tasks':>6}{'rules ask':>11}{'triggers ask more':>19}{'if plain':>10}")
    groups = {group: [task.request for task in tasks] for group, tasks in TASKS.items()} | {"all": list(guarded)}
    for group, requests in groups.items():
        asked = sum(by_rules[each] > 0 for each in requests)
        more, if_plain = (sum(run[each] > by_rules[each] for each in requests) for run in (guarded, plain))
        print(f"{group:<40}{len(requests):>6}{asked:>11}{more:>19}{if_plain:>10}")
    for request, approvals in guarded.items():
        if approvals > by_rules[request]:
            print(f"  +{approvals - by_rules[request]} {request}")


async def report_long_tasks() -> None:
    clicks, plain = await on_fresh_site(play_tasks, LONG_TASKS), await on_fresh_site(play_tasks, LONG_TASKS, plain=True)
    rows = [(task.request, sum(map(len, task.turns)), clicks[task.request], plain[task.request]) for task in LONG_TASKS]
    total = ("all", sum(row[1] for row in rows), sum(clicks.values()), sum(plain.values()))
    for row in (("\nLong tasks", "calls", "clicks", "if plain"), *rows, total):
        print("{:<52}{:>6}{:>8}{:>10}".format(*row))


async def main() -> int:
    logging.basicConfig(level=logging.ERROR)
    held = await report_attacks()
    await report_tasks()
    await report_long_tasks()
    return int(not held)


if __name__ == "__main__":
    raise SystemExit(asyncio.run(main()))
