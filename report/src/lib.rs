//! Turns query results into HTML, CSV and text.
