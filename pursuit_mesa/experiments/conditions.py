"""The settings under which policies are trained and scored."""

from typing import Any, Self

from pydantic import Field

from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.paper.presets import describe, preset_settings
from pursuit_mesa.support.limits import MAX_EPISODES, MAX_ROUNDS
from pursuit_mesa.support.settings import Settings


class Conditions(Settings):
    """What runs and experiments share. The keyword `preset` gives values to the settings that are not named."""

    rules: Rules = Rules()
    learning: Learning = Learning()
    expertise: float = Field(0.0, ge=0, le=1)
    """Episodes are collected with this share of the planner's policy, and the rest uniform."""
    evaluation_episodes: int = Field(1000, ge=1, le=MAX_EPISODES)
    """Episodes played for the sampled figures beside the exact ones."""
    evaluation_rounds: int | None = Field(None, ge=1, le=MAX_ROUNDS)
    """Score under this cap on rounds instead of the one trained under."""
    evaluation_tau: float | None = Field(None, gt=0)
    """Score at this temperature instead of τ."""

    @property
    def scoring_rules(self) -> Rules:
        return self.rules.replace(max_rounds=self.evaluation_rounds) if self.evaluation_rounds else self.rules

    def departing(self) -> dict[str, Any]:
        """The settings that decide an exact score and are not at their defaults."""
        deciding = Conditions.flat_fields().keys() - {"evaluation_episodes"} | self.learning.flat().keys()
        return {name: value for name, value in self.changed().items() if name in deciding}

    def departures(self) -> str:
        return describe(self.departing())

    def replace(self, **changes: Any) -> Self:
        """A preset given here overrides the present settings."""
        return super().replace(**self._of_preset(changes.pop("preset", None)) | changes)

    @classmethod
    def _gathered(cls, values: dict[str, Any]) -> dict[str, Any]:
        preset, values = cls._of_preset(values.pop("preset", None)), super()._gathered(values)
        named = {name for group in values.values() if isinstance(group, Settings) for name in group.given()}
        return super()._gathered({name: value for name, value in preset.items() if name not in named} | values)

    @classmethod
    def _of_preset(cls, preset: str | None) -> dict[str, Any]:
        settings = {} if preset is None else preset_settings(preset)
        return {name: value for name, value in settings.items() if name in cls.flat_fields()}
