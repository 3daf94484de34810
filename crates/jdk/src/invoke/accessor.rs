//! Reflective calls and field accesses, from JDK 21 on.
//!
//! The JDK's accessors check arguments and wrap exceptions around a call of a method handle. The VM
//! keeps those accessors but [replaces](REPLACED) their factory, and gives each a *bare* handle: one
//! that points straight at a spun method, and has no type. Only `invokeBasic` can call such a handle,
//! so that is what the accessors' `invokeExact` calls are linked to.

use classfile::writer::CodeWriter;
use classfile::{Access, BasicType, Bytecode, InvokeKind, descriptor};
use runtime::{Annotation, Arguments, Class, Handle, KnownClass, Method, Thread, Throws, Value};
use runtime::{class, field, method, vm};

use super::conversion::box_primitive;
use super::polymorphic::METHOD_HANDLE;
use super::spin::{self, DUP, ENTRY, MAX_ARGUMENT_SLOTS, OBJECT, Spinner, method_named};
use super::{Attempt, member_name, outcome, require};
use crate::reflect::{field_of, method_of, wrapper};

pub(super) const FACTORY: &str = "jdk/internal/reflect/MethodHandleAccessorFactory";
const METHOD_ACCESSOR: &str = "jdk/internal/reflect/DirectMethodHandleAccessor";
const CONSTRUCTOR_ACCESSOR: &str = "jdk/internal/reflect/DirectConstructorHandleAccessor";

pub(super) const REPLACED: [&str; 4] = [
    "newMethodAccessor",
    "newConstructorAccessor",
    "newSerializableConstructorAccessor",
    "newFieldAccessor",
];

/// The accessors pass up to this many arguments one by one, and more in an array.
const SPREAD: usize = 3;

/// Whether `class` is one of the accessors.
pub(super) fn has_bare_handles(class: &Class) -> bool {
    let is_for_field = class
        .superclass
        .is_some_and(|class| class.name.ends_with("/MethodHandleFieldAccessorImpl"));
    class.loader.is_boot()
        && (is_for_field || matches!(class.name, METHOD_ACCESSOR | CONSTRUCTOR_ACCESSOR))
}

/// The body of all the replaced methods.
pub(super) fn new_accessor(cx: &mut Thread, arguments: Arguments<'_>) -> Throws<u64> {
    let factory = cx.find_frame(Some).expect("this native's frame").method;
    let arguments = arguments.values(cx, factory);
    let first = cx.non_null(arguments[0].reference())?;
    // While booting, the JDK uses natives, which cost nothing to set up.
    if method!("jdk/internal/misc/VM", "isBooted", "()Z")
        .call(cx, &[])?
        .int()
        != 0
    {
        let (host, reflected) = match factory.name {
            "newFieldAccessor" => (field_of(cx, first).class(), first),
            "newSerializableConstructorAccessor" => (
                Class::of_mirror(cx.get(first)),
                cx.non_null(arguments[1].reference())?,
            ),
            _ => (method_of(cx, first).class(), first),
        };
        host.initialize(cx)?;
        // Until this class is initialised, the JDK takes any accessor for a stopgap, and does not keep it.
        class!("java/lang/invoke/MethodHandleNatives")
            .get(cx)?
            .initialize(cx)?;
        let attempt = match factory.name {
            "newMethodAccessor" => method_accessor(cx, reflected),
            "newFieldAccessor" => field_accessor(cx, reflected, arguments[1]),
            _ => constructor_accessor(cx, host, reflected),
        };
        if let Some(accessor) = outcome(attempt)? {
            return Ok(Value::from(accessor).to_slot(cx));
        }
    }
    Ok(cx.invoke(factory.original(), &arguments)?.to_slot(cx))
}

/// Starts the class for a member of `host`. It is unloaded with the accessor.
fn spinner_for(host: &'static Class) -> Attempt<Spinner> {
    require(!host.is_hidden())?;
    let mut spinner = Spinner::new(host, "Accessor");
    spinner.is_strong = false;
    Ok(spinner)
}

fn construct(cx: &mut Thread, class: &str, arguments: &[Value]) -> Attempt<Handle> {
    let class = vm().boot_loader.load_class(cx, class)?;
    Ok(cx.construct(method_named(class, "<init>"), arguments)?)
}

fn bare_handle(cx: &mut Thread, target: &'static Method) -> Throws<Handle> {
    // None of these classes needs initialising for the interpreter to read their fields.
    let mut allocate =
        |class: &KnownClass| class.get(cx).and_then(|class| cx.allocate_instance(class));
    let handle = allocate(class!(METHOD_HANDLE))?;
    let form = allocate(class!("java/lang/invoke/LambdaForm"))?;
    let member = allocate(class!("java/lang/invoke/MemberName"))?;
    member_name::init_method(cx, member, target)?;
    cx.write(
        form,
        field!("java/lang/invoke/LambdaForm", "vmentry"),
        member,
    );
    cx.write(handle, field!(METHOD_HANDLE, "form"), form);
    Ok(handle)
}

/// Defines a handle's target, which takes `leading` objects and then the arguments for `method`.
/// `body` is given what loads and converts those arguments.
fn spin_call(
    cx: &mut Thread,
    (host, method): (&'static Class, &Method),
    leading: usize,
    body: impl FnOnce(&mut CodeWriter, &dyn Fn(&mut CodeWriter)),
) -> Attempt<Handle> {
    require(method.argument_slots() < MAX_ARGUMENT_SLOTS)?;
    let count = descriptor::parameters(method.descriptor).count();
    let load_arguments = |code: &mut CodeWriter| {
        for (position, parameter) in descriptor::parameters(method.descriptor).enumerate() {
            if count <= SPREAD {
                code.load(OBJECT, (leading + position) as u16);
            } else {
                code.load(OBJECT, leading as u16)
                    .emit(Bytecode::Int(position as i32));
                code.emit(Bytecode::ArrayLoad(BasicType::Reference));
            }
            from_object(code, parameter);
        }
    };
    let parameters = if count <= SPREAD {
        OBJECT.repeat(count)
    } else {
        format!("[{OBJECT}")
    };
    let mut spinner = spinner_for(host)?;
    spinner.entry(
        &format!("({}{parameters}){OBJECT}", OBJECT.repeat(leading)),
        |code| body(code, &load_arguments),
    );
    let target = spinner.finish(cx)?;
    Ok(bare_handle(cx, target)?)
}

/// Casts or unboxes the object on the stack, as `MethodHandle.asType` would.
fn from_object(code: &mut CodeWriter, to: &str) {
    match BasicType::of(to) {
        BasicType::Reference if to == OBJECT => code,
        BasicType::Reference => code.with_class(Bytecode::CheckCast, descriptor::class_name(to)),
        primitive => code.emit(Bytecode::Int(0)).invoke(
            InvokeKind::Static,
            "sun/invoke/util/ValueConversions",
            &format!("unbox{}", simple_name(primitive)),
            &format!("({OBJECT}Z){to}"),
        ),
    };
}

/// `Integer` for `int`, and `Object` for a reference.
fn simple_name(basic_type: BasicType) -> &'static str {
    if basic_type == BasicType::Reference {
        "Object"
    } else {
        wrapper(basic_type).trim_start_matches("java/lang/")
    }
}

fn method_accessor(cx: &mut Thread, reflected: Handle) -> Attempt<Handle> {
    let method = method_of(cx, reflected);
    let class = method.class();
    require(!method.has(Annotation::CallerSensitive) && !method.is_signature_polymorphic())?;
    // The handle comes first, then the receiver, which the accessor has checked.
    let handle = spin_call(cx, (class, method), 2, |code, load_arguments| {
        let kind = match (method.is_static(), class.is_interface()) {
            (true, _) => InvokeKind::Static,
            (false, true) => InvokeKind::Interface,
            (false, false) => InvokeKind::Virtual,
        };
        if kind.has_receiver() {
            code.load(OBJECT, 1);
        }
        load_arguments(code);
        spin::call(code, kind, class, method);
        match method.return_type() {
            BasicType::Void => _ = code.emit(Bytecode::Null),
            result => box_primitive(code, result),
        }
    })?;
    construct(
        cx,
        METHOD_ACCESSOR,
        &[reflected.into(), handle.into(), false.into()],
    )
}

/// Instances are of `class`. For serialisation, the constructor may be a superclass's.
fn constructor_accessor(
    cx: &mut Thread,
    class: &'static Class,
    reflected: Handle,
) -> Attempt<Handle> {
    let constructor = method_of(cx, reflected);
    let owner = constructor.class();
    require(
        class.is_subtype_of(owner)
            && class.try_file().is_some()
            && !class.access.contains(Access::ABSTRACT),
    )?;
    require(owner.loader == class.loader || owner.name.starts_with("java/"))?;
    let handle = spin_call(cx, (class, constructor), 1, |code, load_arguments| {
        load_arguments(code.with_class(Bytecode::New, class.name).emit(DUP));
        spin::call(code, InvokeKind::Special, owner, constructor);
    })?;
    construct(cx, CONSTRUCTOR_ACCESSOR, &[reflected.into(), handle.into()])
}

fn field_accessor(cx: &mut Thread, reflected: Handle, is_read_only: Value) -> Attempt<Handle> {
    use Bytecode::*;
    const SETTER: &str = "<set>";
    let field = field_of(cx, reflected);
    let (class, erased) = (field.class().name, field.basic_type.descriptor());
    // The handle comes first, then any receiver.
    let leading = if field.is_static() { 1 } else { 2 };
    let [get, put]: [fn(u16) -> Bytecode<'static>; 2] = if field.is_static() {
        [GetStatic, PutStatic]
    } else {
        [GetField, PutField]
    };
    let load_receiver = |code: &mut CodeWriter| {
        if !field.is_static() {
            code.load(OBJECT, 1).with_class(CheckCast, class);
        }
    };
    let mut spinner = spinner_for(field.class())?;
    spinner.entry(&format!("({}){erased}", OBJECT.repeat(leading)), |code| {
        load_receiver(code);
        spin::access(code, get, field);
    });
    let setter_descriptor = format!("({}{erased})V", OBJECT.repeat(leading));
    spinner
        .writer
        .method(Access::STATIC, SETTER, &setter_descriptor, |code| {
            load_receiver(code);
            code.load(erased, leading as u16);
            if field.basic_type == BasicType::Reference {
                from_object(code, field.descriptor);
            }
            spin::access(code, put, field).return_value("V");
        });
    let spun = spinner.finish(cx)?.class();
    let getter = bare_handle(cx, method_named(spun, ENTRY))?;
    let setter = match is_read_only.int() {
        0 => Some(bare_handle(cx, method_named(spun, SETTER))?),
        _ => None,
    };
    let accessor = format!(
        "jdk/internal/reflect/MethodHandle{}FieldAccessorImpl",
        simple_name(field.basic_type)
    );
    let arguments = [
        reflected.into(),
        getter.into(),
        setter.into(),
        is_read_only,
        field.is_static().into(),
    ];
    construct(cx, &accessor, &arguments)
}
