"""The results of scenarios, for people, for programs and for a CI server."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from gateway.app.scenarios.runner import Run
from gateway.core.text import visible
from gateway.llm.client.usage import Usage


@dataclass(frozen=True)
class Report:
    """The runs of one scenario. It has passed if all of them have."""

    name: str
    runs: Sequence[Run]

    @property
    def failed(self) -> list[Run]:
        return [run for run in self.runs if run.failures]

    @property
    def failures(self) -> list[str]:
        return list(dict.fromkeys(failure for run in self.runs for failure in run.failures))

    @property
    def usage(self) -> Usage:
        return sum((run.usage for run in self.runs), Usage())

    def as_json(self, with_rates: bool) -> dict[str, object]:
        row = {"name": self.name, "passed": not self.failed, "failures": self.failures}
        rates = {"runs": len(self.runs), "pass_rate": 1 - len(self.failed) / len(self.runs)}
        return row | rates | {"tokens": self.usage.total_tokens, "cost_usd": self.usage.cost_usd} if with_rates else row

    def as_text(self) -> str:
        runs, passes = len(self.runs), len(self.runs) - len(self.failed)
        rate = f"{passes} of {runs} runs passed ({passes / runs:.0%})" if runs > 1 else ""
        notes = ", ".join(filter(None, (rate, _cost(self.usage))))
        heading = f"{'FAILED' if self.failed else 'ok    '}  {self.name}{': ' * bool(notes)}{notes}"
        return "\n".join((heading, *(f"  {line}" for line in self.details)))

    @property
    def details(self) -> list[str]:
        """What was expected, beside the timeline of the first run that failed."""
        lines = self.failed[0].timeline if self.failed else ()
        return [*self.failures, *["What happened:"] * bool(lines), *(f"  {line}" for line in lines)]


def summary(reports: Sequence[Report]) -> str:
    failed = sum(bool(report.failed) for report in reports)
    cost = _cost(sum((report.usage for report in reports), Usage()))
    return f"{len(reports) - failed} passed, {failed} failed." + (f" The models used {cost}." if cost else "")


def junit(reports: Sequence[Report]) -> bytes:
    failed = sum(bool(report.failed) for report in reports)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="seedgate", tests=str(len(reports)), failures=str(failed))
    for report in reports:
        seconds = f"{sum(run.seconds for run in report.runs):.3f}"
        case = ElementTree.SubElement(suite, "testcase", classname="scenarios", name=_xml(report.name), time=seconds)
        if report.failed:
            failure = ElementTree.SubElement(case, "failure", message=_xml(report.failures[0]))
            failure.text = _xml("\n".join(report.details))
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return document


def _xml(text: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return visible(text).translate({0xFFFE: "\ufffd", 0xFFFF: "\ufffd"})


def _cost(usage: Usage) -> str:
    price = "at an unknown price" if usage.cost_usd is None else f"for ${usage.cost_usd:.4f}"
    return f"{usage.total_tokens:,} tokens {price}" if usage.total_tokens else ""
