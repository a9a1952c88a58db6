"""Chooses the provider and model for a profile, and checks that it can be enforced."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from zero_hub.agents.providers import Providers, ResolvedProvider
from zero_hub.api import InvalidInput, NotAllowed, NotFound
from zero_hub.api.agents import Action, Profile, Tool
from zero_hub.config.file import Config
from zero_hub.host.secrets import Secrets

if TYPE_CHECKING:
    from zero_hub.profiles.finder import ProfileFinder
    from zero_hub.profiles.merge import ResolvedProfile

_TUNING = ("temperature", "top_p", "steps", "options")
_JUDGE_SECONDS = 10


@dataclass(frozen=True)
class ProviderChoice:
    chosen: ResolvedProvider
    model: str | None
    warnings: tuple[str, ...] = ()


@dataclass
class ProfileSelector:
    config: Config
    secrets: Secrets
    providers: Providers

    def finder(self, folder: Path | None) -> "ProfileFinder":
        from zero_hub.profiles.finder import ProfileFinder

        return ProfileFinder(self.config, self.secrets.open_env.get("HOME", "/"), folder)

    def choose_provider(
        self,
        resolved: "ResolvedProfile",
        asked: str | None,
        usual: str,
        env: Mapping[str, str] | None = None,
    ) -> ProviderChoice:
        """The provider `asked` for, else one that has the profile's model, else the `usual`."""
        first, written = self.providers.get(asked or usual, env), resolved.get("model")
        if not written:
            return ProviderChoice(first, None)
        others = [] if asked else [each for each in self._others(env) if each.name != first.name]
        if resolved.values["model"].in_project:  # some CLIs allow more at one level
            others = [each for each in others if each.provider.sandboxed]
        named = written.partition("/")[0]
        others = [each for each in others if each.name == named or each.program.installed]
        for chosen in sorted([first, *others], key=lambda each: each.name != named):
            if model := _model_for(chosen, written):
                return ProviderChoice(chosen, model)
        unused = f"{first.name} does not have the profile's model, {written}, and uses its own."
        return ProviderChoice(first, None, (unused,))

    async def refusal(self, chosen: ResolvedProvider, profile: Profile) -> str:
        """Why the provider cannot enforce the profile, if it cannot."""
        if not profile.layers:
            return ""
        reason = await chosen.plugin.run(lambda: chosen.provider.refusal(profile), _JUDGE_SECONDS)
        return chosen.plugin.checked(reason, str, "a refusal")

    async def require(self, chosen: ResolvedProvider, profile: Profile) -> list[str]:
        """Refuse a provider that cannot enforce the profile. Warn of settings that it lacks."""
        if reason := await self.refusal(chosen, profile):
            raise InvalidInput(
                f"The provider {chosen.name} cannot enforce the profile {profile.name}: {reason}.",
                f"`zero debug agent {profile.name}` shows which can.",
                code="unenforceable",
            )
        lacking = ", ".join(ignored(chosen, profile))
        return [f"{chosen.name} ignores these of the profile: {lacking}."] if lacking else []

    def _others(self, env: Mapping[str, str] | None) -> list[ResolvedProvider]:
        found = []
        for name in self.providers.names():
            try:
                found.append(self.providers.get(name, env))
            except (NotFound, InvalidInput):
                continue  # `zero doctor` reports it
        return found


def ignored(chosen: ResolvedProvider, profile: Profile) -> list[str]:
    given = [name for name in _TUNING if getattr(profile, name) not in (None, {})]
    return [name for name in given if name not in chosen.provider.tuning]


def limit_to_lead(lead: Profile, profile: Profile, *, named: bool) -> Profile:
    """A worker's profile, with all its lead's restrictions. One `named` must not be wider."""
    for tool in (Tool.BASH, Tool.APPLY_PATCH) if named else ():
        if profile.always(tool) is Action.ALLOW and lead.on(tool) is Action.DENY:
            raise NotAllowed(
                f"The profile {profile.name} has `{tool}`, and this task's, {lead.name}, does not.",
                "A task cannot give more than it has: use `--profile explore`, or ask your person.",
            )
    return replace(profile, layers=tuple(dict.fromkeys([*lead.layers, *profile.layers])))


def _model_for(chosen: ResolvedProvider, written: str) -> str | None:
    """`written` is `PROVIDER/MODEL`, `VENDOR/MODEL` or a model alone."""
    before, slash, after = written.partition("/")
    vendors = chosen.provider.vendors
    if "*" in vendors:
        return after if before == chosen.name and "/" in after else written
    return after if slash and before in (chosen.name, *vendors) else None if slash else written
