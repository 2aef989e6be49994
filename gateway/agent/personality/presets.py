"""Named sets of traits. Upstream's presets also choose a security level and tools, and ours never do."""

from gateway.agent.personality.traits import Traits

PRESETS = {
    "research-assistant": Traits(0.9, 0.3, 0.4, 0.7, 0.95, 0.85),
    "personal-assistant": Traits(0.8, 0.6, 0.75, 0.85, 0.8, 0.7),
    "data-analyst": Traits(0.9, 0.2, 0.4, 0.6, 0.9, 0.8),
    "creative-writer": Traits(0.7, 0.8, 0.7, 0.6, 0.5, 0.98),
    "customer-support": Traits(0.8, 0.7, 0.6, 0.95, 0.85, 0.5),
    "ai-receptionist": Traits(0.85, 0.5, 0.65, 0.95, 0.9, 0.5),
    "code-reviewer": Traits(0.95, 0.2, 0.3, 0.5, 0.98, 0.7),
    "devops-assistant": Traits(0.85, 0.2, 0.5, 0.6, 0.9, 0.75),
    "security-auditor": Traits(0.98, 0.15, 0.25, 0.3, 0.99, 0.6),
    "helpful-assistant": Traits(0.85, 0.5, 0.6, 0.8, 0.85, 0.65),
    "creative-thinker": Traits(0.7, 0.6, 0.7, 0.6, 0.5, 0.95),
    "analytical-researcher": Traits(0.9, 0.3, 0.4, 0.6, 0.95, 0.8),
    "empathetic-counselor": Traits(0.85, 0.75, 0.55, 0.9, 0.7, 0.7),
    "decisive-executor": Traits(0.6, 0.3, 0.75, 0.45, 0.85, 0.55),
}


def preset_name(written: str) -> str:
    """In our spelling. Upstream writes the last five as HELPFUL_ASSISTANT and so on."""
    return "-".join(written.lower().replace("_", " ").split())
