"""The cases that every adapter passes.

They need pytest and pytest-asyncio. docs/reference/adapters.md shows how to run them.
"""

import pytest

# Outside test files, a failed `assert` shows its values only if pytest is told before the import.
pytest.register_assert_rewrite(f"{__name__}.account", f"{__name__}.suite")
