//! Road networks, traffic assignment and its certifier.
