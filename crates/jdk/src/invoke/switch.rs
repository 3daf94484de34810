//! Switches on patterns, as `SwitchBootstraps` would link them.
//!
//! The site takes the selector and the case to restart at, after a guard has failed. It returns the
//! first case from there on that matches: -1 for null, and the number of cases if none does.

use classfile::writer::{CodeWriter, Label};
use classfile::{Access, Bytecode, Condition, Constant, InvokeKind, Kind, Shuffle};
use runtime::{Class, Field, Thread, vm};

use super::signature::{Signature, resolve_type};
use super::spin::{self, OBJECT, Spinner};
use super::{Attempt, Declined, Dynamic, Target, or_decline, require};

enum Case {
    Type(&'static Class),
    Text(&'static str),
    Number(i32),
    Constant(&'static Field),
}

pub(super) fn link(cx: &mut Thread, site: &Dynamic, is_enum_switch: bool) -> Attempt<Target> {
    // JDK 17 has these bootstrap methods only as a preview, with other rules.
    require(vm().options.java_version > 17 && site.descriptor.ends_with(";I)I"))?;
    let [selector, _] = Signature::resolve(cx, site.caller, site.descriptor)?.parameters[..] else {
        return Err(Declined::Unusual);
    };
    require(!is_enum_switch || selector.access.contains(Access::ENUM))?;
    let read = |position| match site.argument(position) {
        Constant::Class(_) => {
            let class = site.class(cx, position)?;
            require(!is_enum_switch || class == selector).map(|()| Case::Type(class))
        }
        Constant::String(_) if is_enum_switch => enum_constant(selector, site.string(position)?),
        _ if is_enum_switch => Err(Declined::Unusual),
        Constant::String(_) => site.string(position).map(Case::Text),
        Constant::Integer(value) => Ok(Case::Number(value)),
        _ => described_constant(cx, site, position),
    };
    let cases = (0..site.arguments.len())
        .map(read)
        .collect::<Attempt<Vec<_>>>()?;
    let mut spinner = Spinner::new(site.caller, "TypeSwitch");
    spinner.entry(site.descriptor, |code| write(code, &cases));
    Ok((spinner.finish(cx)?, None))
}

fn enum_constant(class: &'static Class, name: &str) -> Attempt<Case> {
    let is_constant = |field: &&Field| {
        field.access.contains(Access::ENUM | Access::STATIC) && field.class() == class
    };
    class
        .find_field(name, &class.descriptor())
        .filter(is_constant)
        .map(Case::Constant)
        .ok_or(Declined::Unusual)
}

/// Reads the dynamic constant `EnumDesc.of(ClassDesc.of("p.E"), "NAME")`.
fn described_constant(cx: &mut Thread, site: &Dynamic, position: usize) -> Attempt<Case> {
    let factory_call = |outer: &Dynamic, position: usize, class: &str, arguments: usize| {
        let call = Dynamic::at(site.pool, outer.arguments[position]).ok_or(Declined::Unusual)?;
        require(call.arguments.len() == 1 + arguments)?;
        let names = |index| {
            call.static_method(index)
                .map(|(class, member)| (class, member.name))
        };
        require(names(call.handle)? == ("java/lang/invoke/ConstantBootstraps", "invoke"))?;
        require(names(call.arguments[0])? == (class, "of")).map(|()| call)
    };
    let constant = factory_call(site, position, "java/lang/Enum$EnumDesc", 2)?;
    let class = factory_call(&constant, 1, "java/lang/constant/ClassDesc", 1)?.string(1)?;
    require(!class.is_empty() && !class.contains(['/', ';', '[']))?;
    let class = resolve_type(cx, site.caller, &format!("L{};", class.replace('.', "/")));
    // To the JDK, a constant of a missing class is a case that never matches.
    enum_constant(or_decline(cx, class)?, constant.string(2)?)
}

fn write(code: &mut CodeWriter, cases: &[Case]) {
    use Bytecode::*;
    let (restart, null) = (code.label(), code.label());
    let starts: Vec<(i32, Label)> = (0..=cases.len() as i32)
        .map(|index| (index, code.label()))
        .collect();
    let (count, default) = starts[cases.len()];
    code.load("I", 1)
        .emit(If(Condition::Ne, restart))
        .load(OBJECT, 0)
        .emit(IfNull(Condition::Eq, null));
    for (case, &[(index, start), (_, next)]) in cases.iter().zip(starts.array_windows()) {
        test(code.bind(start), case, next);
        code.emit(Int(index)).return_value("I");
    }
    code.bind(default).emit(Int(count)).return_value("I");
    code.bind(restart).load("I", 1).emit(Int(count + 1));
    code.invoke(
        InvokeKind::Static,
        "java/util/Objects",
        "checkIndex",
        "(II)I",
    )
    .emit(Shuffle(self::Shuffle::Pop));
    code.load(OBJECT, 0)
        .emit(IfNull(Condition::Eq, null))
        .load("I", 1)
        .switch(&starts, default);
    code.bind(null).emit(Int(-1));
}

/// Jumps to `next` unless the selector matches.
fn test(code: &mut CodeWriter, case: &Case, next: Label) {
    use Bytecode::*;
    let unless_instance = |code: &mut CodeWriter, class: &str, next| {
        code.load(OBJECT, 0)
            .with_class(InstanceOf, class)
            .emit(If(Condition::Eq, next));
    };
    match *case {
        Case::Type(class) => unless_instance(code, class.name, next),
        Case::Text(text) => {
            code.string(text).load(OBJECT, 0);
            code.invoke(
                InvokeKind::Virtual,
                "java/lang/String",
                "equals",
                "(Ljava/lang/Object;)Z",
            );
            code.emit(If(Condition::Eq, next));
        }
        Case::Number(value) => {
            let (character, compare) = (code.label(), code.label());
            unless_instance(code, "java/lang/Number", character);
            code.load(OBJECT, 0)
                .invoke(InvokeKind::Virtual, "java/lang/Number", "intValue", "()I")
                .emit(Goto(compare));
            unless_instance(code.bind(character), "java/lang/Character", next);
            code.load(OBJECT, 0).invoke(
                InvokeKind::Virtual,
                "java/lang/Character",
                "charValue",
                "()C",
            );
            code.bind(compare)
                .emit(Int(value))
                .emit(IfCompare(Kind::Int, Condition::Ne, next));
        }
        // Testing the class first keeps the switch from initialising it.
        Case::Constant(field) => {
            unless_instance(code, field.class().name, next);
            spin::access(code.load(OBJECT, 0), GetStatic, field);
            code.emit(IfCompare(Kind::Reference, Condition::Ne, next));
        }
    }
}
