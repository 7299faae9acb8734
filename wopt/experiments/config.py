"""An experiment's config. docs/configs.md lists its keys."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import asdict, replace

from wopt.base.errors import WoptError
from wopt.base.files import PathLike
from wopt.data.meaning.reading import Reading
from wopt.experiments import schema
from wopt.experiments.components import resolved_path
from wopt.experiments.contest import ContestMethod
from wopt.experiments.methods import NilcMethod, Section, TwoLevelMethod, WindowMethod
from wopt.experiments.network import NetworkMethod
from wopt.experiments.plan.boosted import BoostedMethod
from wopt.experiments.plan.planner import AutoMethod

AnyMethod = (
    AutoMethod | BoostedMethod | WindowMethod | TwoLevelMethod | NilcMethod | NetworkMethod | ContestMethod
)


class Data(Section, frozen=True, kw_only=True):
    training: str | None = None
    level2: str | None = None
    test: str | None = None

    def mapped(self, change: Any) -> "Data":
        return Data(**{key: change(name) for key, name in asdict(self).items() if name is not None})


class CrossValidation(Section, frozen=True, kw_only=True):
    folds: Annotated[int, Meta(ge=2)] | None = None
    group: str | None = None
    measure: Literal["error", "f1", "mean_f1", "mean_iou", "psnr"] = "error"


class Config(Section, frozen=True, kw_only=True):
    data: Data = Data()
    reading: Reading = Reading()
    operator: AnyMethod = AutoMethod()
    seed: Annotated[int, Meta(ge=0, lt=2**32)] | None = None
    time_limit: Annotated[float, Meta(gt=0)] | None = None
    skip_border: bool = False
    output: str | None = None
    grid: dict[str, Any] = {}  # noqa: RUF012
    cross_validation: CrossValidation | None = None

    @staticmethod
    def read(path: PathLike) -> "Config":
        """Paths in the file are relative to it."""
        from wopt.experiments.yaml_file import read_yaml

        content = read_yaml(path)
        try:
            return Config.of(content, Path(path).parent.resolve())
        except WoptError as error:
            raise WoptError(f"{path}: {error}") from None

    @staticmethod
    def of(content: Any, folder: Path) -> "Config":
        config = schema.convert(content, Config)
        return replace(
            config,
            data=config.data.mapped(lambda name: resolved_path(name, folder)),
            operator=config.operator.resolved(folder),
            output=config.output and resolved_path(config.output, folder),
        )

    def write(self, path: PathLike) -> None:
        from wopt.experiments.yaml_file import write_yaml

        folder = Path(path).resolve().parent
        data = self.data.mapped(lambda name: Path(os.path.relpath(Path(name).resolve(), folder)).as_posix())
        write_yaml(path, msgspec.to_builtins(replace(self, data=data, output=None)))

    @property
    def seeded_reading(self) -> Reading:
        return self.reading.updated(seed=self.seed)

    def overridden(self, seed: int | None = None, **reading: Any) -> "Config":
        """Values that are not None replace the config's."""
        return replace(
            self, seed=self.seed if seed is None else seed, reading=self.reading.updated(**reading)
        )

    def with_method(self, kind: type[AnyMethod], **settings: Any) -> "Config":
        """Change the method's settings that are not None. Windows are relative to the current folder."""
        method = self.operator if isinstance(self.operator, kind) else kind()
        changes = {name: value for name, value in settings.items() if value is not None}
        return replace(self, operator=replace(method, **changes).resolved(Path()))
