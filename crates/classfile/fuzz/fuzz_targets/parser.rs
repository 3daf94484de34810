//! Any bytes are either refused or make a class on which no accessor panics.

#![no_main]

use std::hint::black_box;

use classfile::{ClassFile, dump};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = ClassFile::parse(bytes) else { return };
    if class.check_format(u16::MAX, true).is_err() {
        return;
    }
    let pool = &class.pool;
    dump::dump(&class, &mut std::io::sink()).unwrap();
    let nest = class.nest_host().into_iter().chain(class.nest_members());
    let inner = class.inner_classes().into_iter().map(|row| row.inner);
    let enclosing = class.enclosing_method().map(|method| method.class);
    for index in nest.chain(inner).chain(enclosing).chain(class.permitted_subclasses().unwrap_or_default()) {
        black_box(pool.class_name(index));
    }
    for component in class.record_components().unwrap_or_default() {
        black_box((pool.utf8(component.name), class.signature_in(component.attributes)));
    }
    black_box(class.attributes.annotation_types(pool).count());
    for method in class.methods() {
        black_box((method.parameters(pool), method.attributes.annotation_types(pool).count()));
    }
});
