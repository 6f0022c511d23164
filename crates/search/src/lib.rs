//! Ask/tell solvers, ranking and selection, and Pareto fronts.
