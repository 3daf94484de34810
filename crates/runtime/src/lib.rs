//! The runtime of minijvm: method area, loading, linking, threads and monitors.
