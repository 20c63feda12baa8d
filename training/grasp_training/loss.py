"""The paper's two losses (equations 13 to 17), and cross-entropy around the threshold."""

from torch import Tensor

from .config import Config
from .ranker import cross_entropy
from .transformer import mask_bias

TEMPERATURE = 0.07
SEPARATION = 0.1


def _mean(values: Tensor, chosen: Tensor) -> Tensor:
    return ((values * chosen).sum(1) / chosen.sum(1).clamp(min=1)).mean()


def entity_loss(scores: Tensor, threshold: Tensor, labels: Tensor, config: Config) -> Tensor:
    needed, spare, lead = labels == 1, labels == 0, scores - threshold
    info_nce = -_mean((scores / TEMPERATURE + mask_bias(labels >= 0)).log_softmax(1), needed)
    separation = _mean((SEPARATION - lead).relu(), needed) + _mean((SEPARATION + lead).relu(), spare)
    return (
        config.cross_entropy_weight * cross_entropy(lead / TEMPERATURE, labels)
        + config.contrastive_weight * info_nce
        + config.margin_weight * separation
    )
