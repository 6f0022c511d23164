//! The event engine, flowcharts and built-in models of simprove.
