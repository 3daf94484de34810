//! The runtime by itself, on a [toy](toy) engine and class library, so without a JDK.

#[expect(unsafe_code)]
mod classes;
mod soundness;
mod threads;
#[expect(unsafe_code)]
mod toy;
