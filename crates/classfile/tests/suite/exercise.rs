//! Calls everything that must not panic on a class. The fuzz targets share this file.

use std::hint::black_box;

use minijvm_classfile::flow::{Flow, SlotKind};
use minijvm_classfile::{
    Bytecode, ClassFile, Code, Constant, Kind, Member, descriptor, dump, null_pointer_message, text,
};

/// Reads every part of a class that has passed its format checks.
pub fn read_everything(class: &ClassFile) {
    let pool = &class.pool;
    dump::dump(class, &mut std::io::sink()).unwrap();
    for index in (1..pool.len() as u16).filter(|&index| pool.get(index) == Constant::Utf8) {
        black_box((
            text::utf16_of_modified(pool.utf8_bytes(index)),
            text::utf16_of_name(pool.utf8(index)),
        ));
    }
    let nest = class.nest_host().into_iter().chain(class.nest_members());
    let inner = class.inner_classes().into_iter().map(|row| row.inner);
    let enclosing = class.enclosing_method().map(|method| method.class);
    for index in nest
        .chain(inner)
        .chain(enclosing)
        .chain(class.permitted_subclasses().unwrap_or_default())
    {
        black_box(pool.class_name(index));
    }
    for component in class.record_components().unwrap_or_default() {
        black_box((
            pool.utf8(component.name),
            class.signature_in(component.attributes),
        ));
    }
    let members = class
        .fields()
        .chain(class.methods())
        .map(|member| member.attributes);
    for attributes in members.chain([class.attributes]) {
        black_box(attributes.annotation_types(pool).count());
    }
    for field in class.fields() {
        black_box(descriptor::external(pool.utf8(field.descriptor)));
    }
    for method in class.methods() {
        black_box(descriptor::external_method(
            class.name(),
            "m",
            pool.utf8(method.descriptor),
        ));
        black_box((
            method.parameters(pool),
            method.code(pool).map(|code| code.line_number(pool, 1)),
        ));
    }
}

/// Analyses each method of a verified class, at about `samples` of its instructions.
pub fn analyze_everything(class: &ClassFile, samples: usize) {
    for method in class.methods() {
        if let Some(code) = method.code(&class.pool) {
            analyze(class, &method, &code, samples);
        }
    }
}

/// Instructions must find their operands in the frames that `Flow` gives.
fn analyze(class: &ClassFile, method: &Member, code: &Code, samples: usize) {
    let pool = &class.pool;
    let flow = Flow::analyze(pool, code, pool.utf8(method.descriptor), method.is_static());
    assert!(flow.at(pool, code, 0).is_some());
    let after_jsr = code
        .instructions()
        .find(|(_, found)| matches!(found, Bytecode::Jsr(_)));
    for (pc, instruction) in code
        .instructions()
        .step_by(1 + code.instructions().count() / samples)
    {
        let Some(mut frame) = flow.at(pool, code, pc) else {
            continue;
        };
        let place = format_args!("{}.{} @{pc}", class.name(), pool.utf8(method.name));
        assert!(frame.stack.len() <= code.max_stack.into(), "{place}");
        if let Bytecode::Load(kind, local) = instruction {
            assert_eq!(
                frame.locals[usize::from(local)],
                SlotKind::Value(kind),
                "{place}"
            );
        }
        for &kind in instruction.effect(pool).pops.iter().rev() {
            let found = frame.stack.split_off(frame.stack.len() - kind.slots())[0];
            let is_address = found == SlotKind::ReturnAddress && kind == Kind::Reference;
            assert!(found == SlotKind::Value(kind) || is_address, "{place}");
        }
        black_box(after_jsr.map(|(jsr, _)| flow.at_running(pool, code, pc, |_| jsr + 3)));
        black_box(null_pointer_message(class, method, pc));
    }
}
