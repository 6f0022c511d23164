"""Find the best settings of a noisy simulation, and how far to trust the answer."""

from simprove import models as models
from simprove._job import Progress as Progress
from simprove._job import RunOptions as RunOptions
from simprove._native import __version__ as __version__
from simprove.costs import CostBreakdown as CostBreakdown
from simprove.costs import CostModel as CostModel
from simprove.costs import CostTerm as CostTerm
from simprove.errors import ConfigError as ConfigError
from simprove.errors import ModelError as ModelError
from simprove.experiment import Experiment as Experiment
from simprove.experiment import ExperimentResult as ExperimentResult
from simprove.model import Model as Model
from simprove.model import Parameter as Parameter
from simprove.model import SimulationResult as SimulationResult
from simprove.model import load_model as load_model
from simprove.objective import Objective as Objective
from simprove.optimization import OptimizationResult as OptimizationResult
from simprove.optimization import optimize as optimize
from simprove.optimizer import Optimizer as Optimizer
from simprove.optimizer import Trial as Trial
from simprove.records import Estimate as Estimate
from simprove.records import Evaluation as Evaluation
from simprove.records import FailedRun as FailedRun
from simprove.selection import Selection as Selection
from simprove.selection import SelectionResult as SelectionResult
from simprove.selection import select_best as select_best
