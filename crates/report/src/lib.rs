//! The results of simprove as tables, SVG and HTML.
