//! Class files for minijvm: format, descriptors, bytecodes and the verifier.
