//! The generational heap of minijvm: spaces, TLABs and collectors.
