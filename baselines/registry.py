"""From a model file's method to its estimator, which is imported only when it is needed."""

from pkgutil import resolve_name

from baselines.estimator import Estimator
from baselines.model_file import Method, ModelFile

ESTIMATORS: dict[Method, str] = {
    "logistic": "baselines.logistic:Logistic",
    "recalibrated": "baselines.recalibration:Recalibrated",
    "cox": "baselines.survival.cox:Cox",
    "adaptive-lasso-cox": "baselines.survival.adaptive_lasso:AdaptiveLassoCox",
    "epcr": "baselines.survival.epcr:EPCR",
    "published": "baselines.published:Published",
}


def estimator_for(model: ModelFile) -> Estimator:
    return resolve_name(ESTIMATORS[model.method]).from_model(model)
