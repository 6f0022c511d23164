//! The vocabulary of simprove: models, decisions, costs, random streams and statistics.
