"""The baseline models, for use from Python. Importing this loads neither Django nor Celery."""

from baselines.calculator import CalculatorFactor, FactorError, Risk
from baselines.fitted import Fitted, fit_model
from baselines.logistic import Logistic
from baselines.model_file import ModelFile, read_model_file
from baselines.published import Published
from baselines.recalibration import Recalibrated
from baselines.survival.adaptive_lasso import AdaptiveLassoCox
from baselines.survival.cox import Cox
from baselines.survival.epcr import EPCR
from baselines.terms import Factor
from baselines.training import survival_target
from scoring.errors import InputError
from scoring.inputs.table import read_table, read_table_file

__all__ = [
    "EPCR",
    "AdaptiveLassoCox",
    "CalculatorFactor",
    "Cox",
    "Factor",
    "FactorError",
    "Fitted",
    "InputError",
    "Logistic",
    "ModelFile",
    "Published",
    "Recalibrated",
    "Risk",
    "fit_model",
    "read_model_file",
    "read_table",
    "read_table_file",
    "survival_target",
]
