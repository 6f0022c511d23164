"""Find the best settings of a noisy simulation, and how far to trust the answer."""

from simprove._native import __version__ as __version__
from simprove.costs import CostBreakdown as CostBreakdown
from simprove.costs import CostModel as CostModel
from simprove.costs import CostTerm as CostTerm
from simprove.errors import ConfigError as ConfigError
from simprove.errors import ModelError as ModelError
