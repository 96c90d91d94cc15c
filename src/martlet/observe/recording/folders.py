"""The artifacts of one folder, which may be of several invocations, and the dbt project behind them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from martlet.core.dbt_inputs import PROJECT_FILE
from martlet.core.rows import Row
from martlet.observe.recording.artifacts import Artifact, Freshness, Manifest, Profile, RunResults, utc
from martlet.observe.recording.parts import Part, manifest_of, marks_of, part_of
from martlet.observe.settings import ObserveSettings
from martlet.observe.target.environment import as_dbt_sees
from martlet.observe.target.site import Site


@dataclass(frozen=True)
class Folder:
    """`given` names the settings that the user set. Without a `site` that Martlet saw, the files tell."""

    path: Path
    artifacts: Sequence[Artifact]
    settings: ObserveSettings
    given: Collection[str]
    environ: Mapping[str, str]
    site: Site | None = None

    @property
    def latest(self) -> RunResults | Freshness | None:
        ran = [artifact for artifact in self.artifacts if isinstance(artifact, RunResults | Freshness)]
        return max(ran, key=lambda artifact: str(utc(artifact.metadata.generated_at)), default=None)

    def ran_at(self) -> str:
        return str(utc(self.latest.metadata.generated_at)) if self.latest else ""

    @property
    def manifest(self) -> Manifest | None:
        own = self.latest and manifest_of(self.latest, self.artifacts)
        return own or next((artifact for artifact in self.artifacts if isinstance(artifact, Manifest)), None)

    def site_of(self, artifact: Artifact | None, fallback: Path | None = None) -> Site:
        """The project is the one around the folder, else the one that the run names, else `fallback`."""
        args = (artifact.args if isinstance(artifact, RunResults) else None) or {}
        if self.site:
            return self.site.as_reported(args)
        above = self.path.absolute().parent
        places = [
            Path(place)
            for place in (above, args.get("project_dir"), fallback)
            if isinstance(place, str | Path)
        ]
        project = next((place for place in places if (place / PROJECT_FILE).is_file()), above)
        site = Site(self.settings.dbt, {**args, "project_dir": project}, self.environ)
        # An archived run has no environment.
        return as_dbt_sees(site) if self.environ else site

    def _ran_here(self, artifact: Artifact | None, site: Site) -> bool:
        """A profiles.yml here says nothing of a run on another machine, nor of one with unknown options."""
        if not isinstance(artifact, RunResults):
            return False
        ran_in = (artifact.args or {}).get("project_dir")
        if ran_in is None:
            return site.target_dir == self.path.absolute()
        return bool(ran_in) and Path(ran_in).is_dir()

    def surroundings(self, artifact: Artifact | None) -> Row:
        site = self.site_of(artifact)
        facts = site.captured(site.settle(self.settings, self.given))
        return facts | site.target_facts() if self.site or self._ran_here(artifact, site) else facts

    def parts(self, recorded: Collection[tuple[str, str]]) -> Iterator[Part]:
        told: set[str] = set()
        # Run results know most about their invocation, so they are asked first.
        for artifact in sorted(self.artifacts, key=lambda artifact: not isinstance(artifact, RunResults)):
            if (artifact.invocation_id, artifact.part) not in recorded:
                part = part_of(artifact, self.artifacts)
                if isinstance(artifact, RunResults | Freshness) and artifact.invocation_id not in told:
                    known = {name: value for name, value in part.header.items() if value is not None}
                    part = replace(part, header=self.surroundings(artifact) | known)
                yield from (*marks_of(artifact), part)
            told.add(artifact.invocation_id)

    def remarks(self, added: Collection[tuple[str, str]]) -> Iterator[str]:
        for artifact in self.artifacts:
            if (artifact.invocation_id, artifact.part) not in added or isinstance(
                artifact, Manifest | Profile
            ):
                continue
            if self.manifest and not manifest_of(artifact, self.artifacts):
                yield (
                    f"{self.path}: {artifact.part}.json is from invocation {artifact.invocation_id}, "
                    f"which does not match manifest.json, from {self.manifest.invocation_id}. "
                    "Each is recorded under its own id."
                )
            elif not self.manifest and isinstance(artifact, RunResults):
                yield f"{self.path}: there is no manifest.json, so the results have no names or lineage."
            if isinstance(artifact, RunResults) and artifact.results and not artifact.executed:
                yield f"{self.path}: dbt {artifact.command} builds nothing, so no execution is recorded."
            site = self.site_of(artifact)
            if self._ran_here(artifact, site) and (problem := site.target_problem()):
                yield f"{self.path}: the run's target is not fully known, since {problem}. Try `dbt debug`."
