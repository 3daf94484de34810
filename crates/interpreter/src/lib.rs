//! The interpreter of minijvm: frames, translation and handlers.
