//! Lambdas and method references: the class that `LambdaMetafactory` would make.
//!
//! ```text
//! final class Caller$$Lambda implements Function {
//!     private final int arg$1;
//!     public Object apply(Object x) { return Caller.lambda$main$0(arg$1, (String) x); }
//!     static Function <linked>(int captured) { ... }
//! }
//! ```

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use classfile::writer::CodeWriter;
use classfile::{Access, BasicType, Bytecode, Constant, InvokeKind, Kind, descriptor};
use runtime::{Class, Method, RuntimeConstantPool, Thread, class, method, vm};

use super::conversion::{box_primitive, convert, is_adaptable};
use super::signature::Signature;
use super::spin::{self, DUP, OBJECT, STRING, Spinner};
use super::{Attempt, Declined, Dynamic, Target, kind, require, wrap};

/// The end of `metafactory`'s descriptor.
pub(super) const BOOTSTRAP: &str = "Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodType;\
    Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;";

// The flags of `altMetafactory`.
const SERIALIZABLE: i32 = 1;
const MARKERS: i32 = 2;
const BRIDGES: i32 = 4;

struct Lambda<'a> {
    site: &'a Dynamic,
    /// The captured values, and the functional interface.
    factory: Signature,
    /// The interface's method, then its bridges.
    methods: Vec<Signature>,
    /// The interface's method with its type variables filled in.
    instantiated: Signature,
    interfaces: Vec<&'static Class>,
    is_serializable: bool,
    body: Body,
}

/// The method that does the lambda's work.
struct Body {
    kind: u8,
    referenced: &'static Class,
    method: &'static Method,
    /// Its classes have the receiver first, and for a constructor the class as result.
    signature: Signature,
}

pub(super) fn link(cx: &mut Thread, site: &Dynamic, has_flags: bool) -> Attempt<Target> {
    let lambda = Lambda::read(cx, site, has_flags)?;
    lambda.validate()?;
    let class = lambda.write().define(cx)?;
    // This also initialises the interfaces that have default methods. The JDK wraps their failures.
    if let Err(thrown) = class.initialize(cx) {
        if class!("java/lang/VirtualMachineError").includes(cx.thrown_class(&thrown)) {
            return Err(thrown.into());
        }
        return Err(wrap(cx, thrown, "java/lang/InternalError").into());
    }
    if !lambda.factory.parameters.is_empty() {
        return Ok((spin::method_named(class, spin::ENTRY), None));
    }
    // With nothing captured there is one instance. It is the appendix, and the target returns it.
    let identity = method!(
        "java/util/Objects",
        "requireNonNull",
        "(Ljava/lang/Object;)Ljava/lang/Object;"
    );
    Ok((identity.get(cx)?, Some(cx.new_instance(class)?)))
}

impl Body {
    fn read(cx: &mut Thread, site: &Dynamic) -> Attempt<Body> {
        let Constant::MethodHandle {
            kind: kind @ kind::VIRTUAL..,
            reference,
        } = site.argument(1)
        else {
            return Err(Declined::Unusual);
        };
        let caller = site.caller;
        let (referenced, method) =
            site.member(cx, reference, RuntimeConstantPool::resolve_method)?;
        require(
            method.is_static() == (kind == kind::STATIC) && !method.is_signature_polymorphic(),
        )?;
        require(
            kind != kind::SPECIAL
                || referenced == caller && method.class() == caller && method.is(Access::PRIVATE),
        )?;
        require(!method.is(Access::PROTECTED) || method.class().shares_package(caller))?;
        let mut signature = Signature::resolve(cx, caller, method.descriptor)?;
        match kind {
            kind::STATIC => {}
            kind::NEW => signature.result = referenced,
            _ => signature.parameters.insert(0, referenced),
        }
        Ok(Body {
            kind,
            referenced,
            method,
            signature,
        })
    }

    fn has_receiver(&self) -> bool {
        !matches!(self.kind, kind::STATIC | kind::NEW)
    }

    fn invoke_kind(&self) -> InvokeKind {
        match self.kind {
            kind::STATIC => InvokeKind::Static,
            kind::NEW => InvokeKind::Special,
            _ if self.referenced.is_interface() => InvokeKind::Interface,
            _ => InvokeKind::Virtual,
        }
    }
}

impl Lambda<'_> {
    fn read<'a>(cx: &mut Thread, site: &'a Dynamic, has_flags: bool) -> Attempt<Lambda<'a>> {
        let method_type = |cx: &mut Thread, position| {
            let Constant::MethodType(index) = site.argument(position) else {
                return Err(Declined::Unusual);
            };
            Ok(Signature::resolve(cx, site.caller, site.pool.utf8(index))?)
        };
        let integer = |position| match site.argument(position) {
            Constant::Integer(value @ 0..) => Ok(value),
            _ => Err(Declined::Unusual),
        };
        let factory = Signature::resolve(cx, site.caller, site.descriptor)?;
        let mut methods = vec![method_type(cx, 0)?];
        let (body, instantiated) = (Body::read(cx, site)?, method_type(cx, 2)?);
        let mut interfaces = vec![factory.result];

        let flags = if has_flags { integer(3)? } else { 0 };
        let mut end = 3 + usize::from(has_flags);
        let mut counted = |flag| {
            let count = if flags & flag == 0 {
                return Ok(0..0);
            } else {
                integer(end)? as usize
            };
            end += 1 + count;
            Attempt::Ok(end - count..end)
        };
        for position in counted(MARKERS)? {
            let marker = site.class(cx, position)?;
            if !interfaces.contains(&marker) {
                interfaces.push(marker);
            }
        }
        for position in counted(BRIDGES)? {
            let bridge = method_type(cx, position)?;
            require(
                methods
                    .iter()
                    .all(|method| method.descriptor != bridge.descriptor),
            )?;
            methods.push(bridge);
        }
        require(end == site.arguments.len())?;

        let is_serializable = flags & SERIALIZABLE != 0;
        let serializable = class!("java/io/Serializable").get(cx)?;
        if interfaces
            .iter()
            .any(|interface| interface.is_subtype_of(serializable))
        {
            require(is_serializable)?;
        } else if is_serializable {
            interfaces.push(serializable);
        }
        Ok(Lambda {
            site,
            factory,
            methods,
            instantiated,
            interfaces,
            is_serializable,
            body,
        })
    }

    /// The checks of `LambdaMetafactory`, and those that defining the class would make.
    fn validate(&self) -> Attempt<()> {
        let (captured, instantiated, body) = (
            &self.factory.parameters,
            &self.instantiated,
            &self.body.signature,
        );
        let is_open =
            |class: &&Class| class.is_interface() && class.file().permitted_subclasses().is_none();
        require(self.interfaces.iter().all(is_open) && !self.site.name.starts_with('<'))?;
        require(descriptor::parameter_slots(self.site.descriptor) < 255)?;
        require(body.parameters.len() == captured.len() + instantiated.parameters.len())?;
        let passed = captured.iter().chain(&instantiated.parameters);
        for (position, (from, to)) in passed.zip(&body.parameters).enumerate() {
            require(match position {
                0 if self.body.has_receiver() => from.is_subtype_of(to),
                _ if position < captured.len() => from == to,
                _ => is_adaptable(from, to, false),
            })?;
        }
        require(
            instantiated.result.basic_type == BasicType::Void
                || is_adaptable(body.result, instantiated.result, true),
        )?;
        require(self.methods.iter().all(|method| {
            let mut pairs = instantiated.parameters.iter().zip(&method.parameters);
            method.parameters.len() == instantiated.parameters.len()
                && pairs.all(|(own, erased)| own.is_subtype_of(erased))
                && instantiated.result.is_subtype_of(method.result)
        }))
    }

    /// The names and descriptors of the fields for the captured values.
    fn fields(&self) -> impl Iterator<Item = (String, &'static str)> {
        (1..)
            .map(|number| format!("arg${number}"))
            .zip(descriptor::parameters(self.site.descriptor))
    }

    fn write(&self) -> Spinner {
        static COUNT: AtomicU32 = AtomicU32::new(1);
        let mut spinner = match vm().options.java_version {
            17 => Spinner::new(
                self.site.caller,
                &format!("Lambda${}", COUNT.fetch_add(1, Relaxed)),
            ),
            _ => Spinner::new(self.site.caller, "Lambda"),
        };
        spinner.is_nestmate = true;
        let (name, writer) = (spinner.name.clone(), &mut spinner.writer);
        for interface in &self.interfaces {
            writer.interface(interface.name);
        }
        for (field, descriptor) in self.fields() {
            writer.field(Access::PRIVATE | Access::FINAL, &field, descriptor);
        }
        // Only reflection calls the constructor: the entry method saves the call.
        let captured: String = descriptor::parameters(self.site.descriptor).collect();
        writer.method(
            Access::PRIVATE,
            "<init>",
            &format!("({captured})V"),
            |code| {
                self.capture(code.load(OBJECT, 0), &name, 1);
                code.return_value("V");
            },
        );
        for (position, method) in self.methods.iter().enumerate() {
            let is_marked = position > 0 && vm().options.java_version > 21;
            let access = if is_marked {
                Access::PUBLIC | Access::BRIDGE
            } else {
                Access::PUBLIC
            };
            writer.method(access, self.site.name, method.descriptor, |code| {
                self.forward(code, &name, method)
            });
        }
        if self.is_serializable {
            let access = Access::PRIVATE | Access::FINAL;
            writer.method(access, "writeReplace", "()Ljava/lang/Object;", |code| {
                self.write_replace(code, &name)
            });
        }
        if !captured.is_empty() {
            spinner.entry(self.site.descriptor, |code| {
                self.capture(code.with_class(Bytecode::New, &name), &name, 0)
            });
        }
        spinner
    }

    /// Stores the parameters from `local` on into the object on the stack, and leaves it there.
    fn capture(&self, code: &mut CodeWriter, class: &str, mut local: u16) {
        for (field, descriptor) in self.fields() {
            code.emit(DUP).load(descriptor, local);
            code.with_field(Bytecode::PutField, class, &field, descriptor);
            local += BasicType::of(descriptor).slots() as u16;
        }
    }

    fn forward(&self, code: &mut CodeWriter, class: &str, signature: &Signature) {
        let body = &self.body;
        if body.kind == kind::NEW {
            code.with_class(Bytecode::New, body.referenced.name)
                .emit(DUP);
        }
        for (field, descriptor) in self.fields() {
            code.load(OBJECT, 0)
                .with_field(Bytecode::GetField, class, &field, descriptor);
        }
        let mut local = 1;
        let wanted = &body.signature.parameters[self.factory.parameters.len()..];
        for ((erased, instantiated), wanted) in signature
            .parameters
            .iter()
            .zip(&self.instantiated.parameters)
            .zip(wanted)
        {
            code.load(erased.basic_type.descriptor(), local);
            local += erased.basic_type.slots() as u16;
            convert(code, erased, instantiated);
            convert(code, instantiated, wanted);
        }
        spin::call(code, body.invoke_kind(), body.referenced, body.method);
        if signature.result.basic_type != BasicType::Void {
            convert(code, body.signature.result, signature.result);
        }
        code.emit(Bytecode::Return(signature.result.basic_type.kind()));
    }

    fn write_replace(&self, code: &mut CodeWriter, class: &str) {
        const SERIALIZED: &str = "java/lang/invoke/SerializedLambda";
        let Body {
            kind,
            referenced,
            method,
            ..
        } = self.body;
        // As `Lookup.revealDirect` reports the method.
        let (owner, kind) = match kind {
            kind::INTERFACE if !method.class().is_interface() => (method.class(), kind::VIRTUAL),
            kind::VIRTUAL if method.class().is_interface() => (referenced, kind),
            _ => (method.class(), kind),
        };
        let caller = code.pool.class(self.site.caller.name);
        code.with_class(Bytecode::New, SERIALIZED)
            .emit(DUP)
            .emit(Bytecode::Ldc(caller));
        code.string(self.factory.result.name)
            .string(self.site.name)
            .string(self.methods[0].descriptor);
        code.emit(Bytecode::Int(kind.into()))
            .string(owner.name)
            .string(method.name)
            .string(method.descriptor);
        code.string(self.instantiated.descriptor)
            .emit(Bytecode::Int(self.factory.parameters.len() as i32));
        code.with_class(Bytecode::NewReferenceArray, "java/lang/Object");
        for (index, (field, descriptor)) in (0..).zip(self.fields()) {
            code.emit(DUP).emit(Bytecode::Int(index));
            code.load(OBJECT, 0)
                .with_field(Bytecode::GetField, class, &field, descriptor);
            box_primitive(code, BasicType::of(descriptor));
            code.emit(Bytecode::ArrayStore(BasicType::Reference));
        }
        let constructor = format!(
            "(Ljava/lang/Class;{}I{}[{OBJECT})V",
            STRING.repeat(3),
            STRING.repeat(4)
        );
        code.invoke(InvokeKind::Special, SERIALIZED, "<init>", &constructor);
        code.emit(Bytecode::Return(Some(Kind::Reference)));
    }
}
