"""Simulated teams. Each entry is a real model, fitted on the training download alone."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Literal

import numpy as np
import pandas as pd

from baselines.logistic.basis import Basis
from baselines.survival.efron import fit_cox
from baselines.survival.risk_sets import RiskSets
from scoring.data import DAYS_PER_MONTH, Flags, Floats, Ints

Learner = Literal["cox", "least-squares", "logistic", "trees", "neighbours"]
LEARNERS: dict[Learner, str] = {
    "cox": "a Cox model with a ridge penalty",
    "least-squares": "ridge regression of the martingale residuals",
    "logistic": "a multinomial logistic regression",
    "trees": "extremely randomised trees",
    "neighbours": "nearest neighbours",
}
Shape = Literal["linear", "logs", "splines"]
SHAPES: dict[Shape, str] = {
    "linear": "",
    "logs": ", and skewed values their logarithm",
    "splines": ", skewed values their logarithm, and each measurement a restricted cubic spline",
}
KNOTS = (0.05, 0.35, 0.65, 0.95)
COLOURS = ("Amber", "Cobalt", "Jade", "Russet", "Slate", "Ivory", "Umber", "Teal", "Ochre", "Indigo")
BIRDS = ("Avocet", "Dunlin", "Fulmar", "Godwit", "Linnet", "Pipit", "Redstart")
PAIRED = 7
"""A team that tries interactions pairs its first few variables."""


@dataclass(frozen=True)
class Method:
    learner: Learner
    variables: tuple[str, ...]
    shape: Shape = "linear"
    pairs: bool = False
    share: float = 1
    """Of the training patients."""
    seed: int = 0

    def draft(self, maturity: float) -> "Method":
        """An earlier attempt, before it found its best variables. At maturity 1 it is the method itself."""
        kept = self.variables[-max(1, round(maturity * len(self.variables))) :]
        return replace(self, variables=kept, pairs=self.pairs and maturity == 1)

    def write_up(self) -> str:
        return (
            f"**This team is simulated.** We used {LEARNERS[self.learner]} on {len(self.variables)} variables"
            f"{', with products of pairs' * self.pairs}, fitted to {self.share:.0%} of the training data. "
            f"Gaps took the training median{SHAPES[self.shape]}."
        )


def draw_names(count: int, rng: np.random.Generator) -> list[str]:
    return [
        str(name) for name in rng.permutation([" ".join(words) for words in product(COLOURS, BIRDS)])[:count]
    ]


def draw_teams(
    count: int, popularity: Mapping[str, float], learners: Sequence[Learner], seed: int
) -> dict[str, Method]:
    """By name. The more skilled a team, the more and better its variables, and the more data it keeps."""
    rng = np.random.default_rng(seed)
    names = draw_names(count, rng)
    variables, chances = np.array(list(popularity)), np.array(list(popularity.values()))
    teams = {}
    for name, skill in zip(names, rng.permutation(np.linspace(0.05, 1, count)), strict=True):
        order = np.argsort(rng.random(len(chances)) / chances ** min(2, 4 * skill))
        kept = max(2, round(chances.sum() * (0.3 + skill)))
        learner = learners[int(rng.integers(len(learners)))]
        teams[name] = Method(
            learner,
            tuple(variables[order[:kept]].tolist()),
            shape="logs" if rng.random() < 0.4 + skill else "linear",
            pairs=bool(learner not in ("trees", "neighbours") and rng.random() < skill - 0.3),
            share=1.0 if skill > 0.35 else 0.5,
            seed=int(rng.integers(2**31)),
        )
    return teams


class Workbench:
    """What a team has: the training table with its outcome, and the features of the patients to predict."""

    def __init__(self, training: pd.DataFrame, sets: Mapping[str, pd.DataFrame], id_column: str) -> None:
        self.training, self.id_column = training, id_column
        self.rows = pd.concat({"training": training, **sets})
        self._columns: dict[tuple[str, Shape], Floats] = {}

    def survival(
        self, method: Method, time: Floats, event: Flags, target: str, months: Collection[int] = ()
    ) -> bytes:
        """Risk scores; with `months`, a Cox model's survival probabilities too."""
        rows = self._sample(method)
        rows = rows[np.argsort(time[rows], kind="stable")]
        known, new = self._design(method, rows, target)
        sets = RiskSets(time[rows], event[rows])
        if method.learner == "cox":
            # Products are held back harder than main effects.
            ridge = np.where(np.arange(known.shape[1]) < self._width(method), 10.0, 150.0)
            beta = fit_cox(known, sets, ridge).coefficients
            hazards = sets.cumulative_hazard(known @ beta, np.array(list(months)) * DAYS_PER_MONTH)
            curves = np.exp(-np.outer(hazards, np.exp(new @ beta)))
            alive = {f"survival{month}": curve for month, curve in zip(months, curves, strict=True)}
            return self._file(target, {"score": new @ beta, **alive})

        from sklearn.ensemble import ExtraTreesRegressor
        from sklearn.linear_model import Ridge
        from sklearn.neighbors import KNeighborsRegressor

        learner = {
            "least-squares": Ridge(50),
            "trees": ExtraTreesRegressor(20, min_samples_leaf=10, random_state=method.seed),
            "neighbours": KNeighborsRegressor(40, algorithm="kd_tree"),
        }[method.learner]
        residuals = event[rows] - sets.cumulative_hazard(np.zeros(len(rows)), time[rows])
        return self._file(target, {"score": learner.fit(known, residuals).predict(new)})

    def categories(self, method: Method, label: Ints, classes: Sequence[str], target: str) -> bytes:
        from sklearn.ensemble import ExtraTreesClassifier
        from sklearn.linear_model import LogisticRegression

        rows = self._sample(method)
        known, new = self._design(method, rows, target)
        learner = (
            ExtraTreesClassifier(20, min_samples_leaf=25, max_features=None, random_state=method.seed)
            if method.learner == "trees"
            else LogisticRegression(solver="newton-cholesky")
        )
        shares = learner.fit(known, label[rows]).predict_proba(new)
        return self._file(target, dict(zip(classes, shares.T, strict=True)))

    def _sample(self, method: Method) -> Ints:
        size = len(self.training)
        return np.random.default_rng(method.seed).permutation(size)[: round(method.share * size)]

    def _width(self, method: Method) -> int:
        return sum(self._column(name, method.shape).shape[1] for name in method.variables)

    def _design(self, method: Method, rows: Ints, target: str) -> tuple[Floats, Floats]:
        blocks = [self._column(name, method.shape) for name in method.variables]
        if method.pairs:
            blocks += [one[:, :1] * other[:, :1] for one, other in combinations(blocks[:PAIRED], 2)]
        values = np.hstack(blocks)
        return values[rows], values[self.rows.index.get_level_values(0) == target]

    def _column(self, name: str, shape: Shape) -> Floats:
        """For all rows, filled and scaled by the training rows alone."""
        if (name, shape) not in self._columns:
            column, known = self.rows[name], self.training[name]
            if pd.api.types.is_numeric_dtype(known):
                values = column.fillna(known.median()).to_numpy(float)[:, None]
                values = np.log1p(values) if shape != "linear" and known.skew() > 0.5 else values
                if shape == "splines" and known.nunique() >= 10:
                    knots = np.unique(np.quantile(values[: len(known)], KNOTS))
                    values = Basis(feature=0, kind="knots", points=tuple(knots)).columns(values[:, 0]).T
            else:
                values = np.column_stack([column == level for level in sorted(set(known.dropna()))[1:]]) * 1.0
            training = values[: len(known)]
            self._columns[name, shape] = (values - training.mean(axis=0)) / training.std(axis=0)
        return self._columns[name, shape]

    def _file(self, target: str, columns: Mapping[str, Floats]) -> bytes:
        ids = self.rows.loc[target, self.id_column].to_numpy()
        table = pd.DataFrame({self.id_column: ids, **columns})
        return table.to_csv(index=False, float_format="%.6f", lineterminator="\n").encode()
