//! Tools that watch minijvm run: trace, stepper, replay, statistics and race checks.
