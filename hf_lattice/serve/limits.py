"""What one request may hold, and how many may wait."""

from dataclasses import dataclass


class Refusal(Exception):
    """A request that gets an error status, with a message for its sender."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Limits:
    max_body_bytes: int = 1_000_000
    max_texts: int = 1000
    max_queue: int = 256
    max_results: int = 10_000

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value < 1:
                raise ValueError(f"--{name.replace('_', '-')} must be 1 or more, not {value}")
