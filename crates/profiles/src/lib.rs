//! Progress curves, solver profiles and run files.
