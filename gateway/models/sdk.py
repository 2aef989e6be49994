"""litellm, imported on first use and without its side effects."""

import functools
import logging
import os
import warnings
from typing import Any


@functools.cache
def litellm() -> Any:
    """Takes seconds, so call it before connecting."""
    # Otherwise the import downloads a price list, and reads whatever .env it finds.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    warnings.filterwarnings("ignore", message=r".*(ReadOnly|Pydantic serializer warnings)")  # about its own types
    import litellm

    for name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy"):
        logging.getLogger(name).handlers.clear()  # its own handler would print past the masking of secrets
    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    return litellm


@functools.cache
def known_facts(model: str) -> dict[str, Any]:
    """What litellm's bundled list says of a model. It is empty for an unknown one."""
    facts = litellm().model_cost
    return dict(facts.get(model) or facts.get(model.partition("/")[2]) or {})
