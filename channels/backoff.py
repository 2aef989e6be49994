"""The wait before a retry, for the adapters and the gateway alike."""

from tenacity import RetryCallState, Retrying, wait_exponential, wait_random_exponential


def backoff(failures: int, first: float = 1, longest: float = 30) -> float:
    """Seconds to wait after that many failures in a row. It doubles up to `longest`, less a jitter of up to half."""
    state = RetryCallState(Retrying(), None, (), {})
    state.attempt_number = failures
    return (wait_exponential(first, longest)(state) + wait_random_exponential(first, longest)(state)) / 2
