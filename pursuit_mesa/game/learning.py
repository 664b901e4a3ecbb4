"""The settings of learning. The defaults are the paper's."""

from typing import Any

from pydantic import Field, field_validator

from pursuit_mesa.support.settings import Settings, not_allowed


class Learning(Settings):
    """How hunters learn from episodes and act on what they learned."""

    alpha: float = Field(0.01, gt=0, le=1)
    """Learning rate α."""
    gamma: float = Field(0.99, ge=0, le=1)
    """Discount γ."""
    tau: float = Field(0.1, gt=0)
    """Temperature τ of Boltzmann selection."""
    shared: bool = True
    """One Q-table for both hunters, or one each."""
    learner: str = "forward"
    """Update rule of replay: forward, backward, monte-carlo, profit-sharing, hysteretic or fitted."""
    ratio: float = Field(0.9, ge=0, le=1)
    """Share of positive episodes in orders with both classes, as 0.9 or 9:1."""
    passes: int = Field(1, ge=1, le=1000)
    """How many times the whole sequence of episodes is replayed."""
    decay: float = Field(0.2, ge=0, le=0.2)
    """Profit sharing's λ: each earlier move gets this share of the next one's credit."""
    hysteresis: float = Field(0.1, ge=0, le=1)
    """Hysteretic Q-learning's step for negative errors, as a share of α."""

    @property
    def online(self) -> "Learning":
        """These settings without those that only replay has."""
        return Learning(alpha=self.alpha, gamma=self.gamma, tau=self.tau, shared=self.shared)

    @field_validator("ratio", mode="before")
    @classmethod
    def _from_odds(cls, ratio: Any) -> Any:
        if not isinstance(ratio, str) or ":" not in ratio:
            return ratio
        try:
            positive, negative = map(float, ratio.split(":"))
            return positive / (positive + negative)
        except (ValueError, ZeroDivisionError):
            raise not_allowed("ratio", ratio, "it should look like 0.9 or 9:1") from None
