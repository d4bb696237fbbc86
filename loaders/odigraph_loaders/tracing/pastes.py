"""Moved to placeholders."""

from odigraph_loaders.tracing.placeholders import PlaceholderResolver, Placeholders

Pastes = Placeholders


class Settler(PlaceholderResolver):
    @property
    def pastes(self) -> Placeholders:
        return self.placeholders

    def settle(self, text: str) -> str:
        return self.resolve(text)
