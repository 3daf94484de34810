//! Casts, boxing and widening in spun code, by the rules of `LambdaMetafactory`.

use classfile::writer::CodeWriter;
use classfile::{BasicType, Bytecode, InvokeKind};
use runtime::Class;

use crate::reflect::{widens, wrapped_type, wrapper};

/// Whether a `from` can be made into a `to`. If `may_cast`, that may take a cast that can fail.
pub(super) fn is_adaptable(from: &Class, to: &Class, may_cast: bool) -> bool {
    match (from.basic_type, to.basic_type) {
        (BasicType::Void, _) | (_, BasicType::Void) => from == to,
        (BasicType::Reference, BasicType::Reference) => may_cast || from.is_subtype_of(to),
        (BasicType::Reference, to) => wrapped_type(from).map_or(may_cast, |from| widens(from, to)),
        (from, BasicType::Reference) => match to.name {
            "java/lang/Object" | "java/io/Serializable" | "java/lang/Comparable" => true,
            "java/lang/Number" => is_number(from),
            name => name == wrapper(from),
        },
        (from, to) => widens(from, to),
    }
}

fn is_number(primitive: BasicType) -> bool {
    !matches!(primitive, BasicType::Boolean | BasicType::Char)
}

/// Converts the value on the stack, where [`is_adaptable`] allows it.
pub(super) fn convert(code: &mut CodeWriter, from: &Class, to: &Class) {
    match (from.basic_type, to.basic_type) {
        (BasicType::Reference, BasicType::Reference) => cast(code, from, to),
        (BasicType::Reference, to) => match wrapped_type(from) {
            Some(from) => {
                unbox(code, wrapper(from), from);
                widen(code, from, to);
            }
            None => {
                let class = if is_number(to) {
                    "java/lang/Number"
                } else {
                    wrapper(to)
                };
                unbox(code.with_class(Bytecode::CheckCast, class), class, to);
            }
        },
        (from, BasicType::Reference) => box_primitive(code, from),
        (from, to) => widen(code, from, to),
    }
}

fn cast(code: &mut CodeWriter, from: &Class, to: &Class) {
    // The verifier lets any reference pass as an interface, so only a class is sure to be what it says.
    if from != to && (to.element_class().is_interface() || !from.is_subtype_of(to)) {
        code.with_class(Bytecode::CheckCast, to.name);
    }
}

fn unbox(code: &mut CodeWriter, class: &str, to: BasicType) {
    let (name, descriptor) = (
        format!("{}Value", to.name()),
        format!("(){}", to.descriptor()),
    );
    code.invoke(InvokeKind::Virtual, class, &name, &descriptor);
}

fn widen(code: &mut CodeWriter, from: BasicType, to: BasicType) {
    if let Some(kind) = from.kind().filter(|kind| Some(*kind) != to.kind()) {
        code.emit(Bytecode::Convert(kind, to));
    }
}

/// Boxes the value on the stack, unless it is a reference.
pub(super) fn box_primitive(code: &mut CodeWriter, from: BasicType) {
    if from != BasicType::Reference {
        let class = wrapper(from);
        code.invoke(
            InvokeKind::Static,
            class,
            "valueOf",
            &format!("({})L{class};", from.descriptor()),
        );
    }
}
