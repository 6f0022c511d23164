"""Road networks, their equilibria, and certificates for anybody's flows."""

from simprove.traffic.assignment import Assignment as Assignment
from simprove.traffic.assignment import Certificate as Certificate
from simprove.traffic.assignment import assign as assign
from simprove.traffic.assignment import certify as certify
from simprove.traffic.network import Network as Network
from simprove.traffic.network import ScenarioOptions as ScenarioOptions
from simprove.traffic.network import builtin as builtin
from simprove.traffic.network import fetch as fetch
from simprove.traffic.network import generate_city as generate_city
from simprove.traffic.network import read_trips as read_trips
from simprove.traffic.network import scenario_hash as scenario_hash
from simprove.traffic.network import write_tntp as write_tntp
