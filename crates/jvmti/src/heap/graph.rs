//! The heap as a graph, in Java's terms: what each object refers to, and what the roots do.

use heap::ShapeKind;
use interpreter::{SlotView, frame_views};
use runtime::{Class, Field, Location, Object, Thread, World, field};
use rustc_hash::FxHashSet;

/// Why one object, or a root, refers to another. It is a `jvmtiHeapReferenceKind` with its details.
#[derive(Clone, Copy)]
pub(super) enum Edge<'a> {
    Class,
    /// With the field's index, as [`numbered_fields`] gives it.
    Field(i32),
    ArrayElement(i32),
    ClassLoader,
    Signers,
    ProtectionDomain,
    Interface,
    StaticField(i32),
    ConstantPool(i32),
    Superclass,
    JniGlobal,
    SystemClass,
    StackLocal {
        thread: Option<Object<'a>>,
        depth: i32,
        frame: Location,
        slot: i32,
    },
    Thread,
    Other,
}

impl Edge<'_> {
    pub fn kind(self) -> u64 {
        match self {
            Edge::Class => 1,
            Edge::Field(_) => 2,
            Edge::ArrayElement(_) => 3,
            Edge::ClassLoader => 4,
            Edge::Signers => 5,
            Edge::ProtectionDomain => 6,
            Edge::Interface => 7,
            Edge::StaticField(_) => 8,
            Edge::ConstantPool(_) => 9,
            Edge::Superclass => 10,
            Edge::JniGlobal => 21,
            Edge::SystemClass => 22,
            Edge::StackLocal { .. } => 24,
            Edge::Thread => 26,
            Edge::Other => 27,
        }
    }
}

type Edges<'a> = Vec<(Edge<'a>, Object<'a>)>;

/// The fields of an instance, or the static fields that a mirror holds, each with its index. The
/// specification counts the fields of all the interfaces first, and then the classes' from `Object` down.
pub(super) fn numbered_fields(object: Object<'_>) -> Vec<(Edge<'static>, &'static Field)> {
    let is_mirror = object.class().shape.kind == ShapeKind::Mirror;
    let class = if is_mirror {
        Class::of_mirror(object)
    } else {
        object.class()
    };
    let interfaces = class.all_interfaces().iter();
    let first: usize = interfaces.map(|it| it.fields().len()).sum();
    let ancestry: Vec<_> = class.ancestry().collect();
    let fields = ancestry.iter().rev().flat_map(|class| class.fields());
    let number = |(index, field): (i32, &'static Field)| match (is_mirror, field.is_static()) {
        (true, true) if field.class() == class => Some((Edge::StaticField(index), field)),
        (false, false) => Some((Edge::Field(index), field)),
        _ => None,
    };
    (first as i32..).zip(fields).filter_map(number).collect()
}

pub(super) fn edges_from<'a>(cx: &'a Thread, object: Object<'a>) -> Edges<'a> {
    let mut edges = Vec::new();
    let mut add = |edge, target: Option<Object<'a>>| edges.extend(target.map(|it| (edge, it)));
    let mirror_of = |class: &Class| cx.object_in(class.mirror_root());
    if object.class().shape.kind == ShapeKind::Mirror {
        let class = Class::of_mirror(object);
        if !class.is_interface() {
            add(Edge::Superclass, class.superclass.and_then(mirror_of));
        }
        for (edge, field) in [
            (Edge::ClassLoader, field!("java/lang/Class", "classLoader")),
            (Edge::Signers, field!("java/lang/Class", "signers")),
            (
                Edge::ProtectionDomain,
                field!("java/lang/Class", "protectionDomain"),
            ),
        ] {
            add(edge, object.reference(field));
        }
        for interface in &class.interfaces {
            add(Edge::Interface, mirror_of(interface));
        }
        for index in 1..class.try_file().map_or(0, |file| file.pool.len() as u16) {
            let constant = class.pool().resolved_constant(index);
            let edge = Edge::ConstantPool(index.into());
            add(edge, constant.and_then(|root| cx.object_in(root)));
        }
    } else {
        add(Edge::Class, mirror_of(object.class()));
    }
    if object.class().element_type() == Some(classfile::BasicType::Reference) {
        for index in 0..object.length() {
            add(Edge::ArrayElement(index as i32), object.element(index));
        }
    }
    for (edge, field) in numbered_fields(object) {
        if field.basic_type == classfile::BasicType::Reference {
            // SAFETY: the object has this field, and the thread stays borrowed.
            add(edge, unsafe {
                Object::load(object.address() + field.offset as usize)
            });
        }
    }
    // The frames of a virtual thread that is not mounted keep their references in an array.
    const CONTINUATION: &str = "jdk/internal/vm/Continuation";
    if runtime::class!(CONTINUATION).includes(object.class()) {
        add(
            Edge::Other,
            object.reference(field!(CONTINUATION, "vmReferences")),
        );
    }
    edges
}

pub(super) fn edges_from_roots<'a>(cx: &'a Thread, world: &'a World) -> Edges<'a> {
    let mut edges = Vec::new();
    world.for_each_shared_root(cx, |object| match object.class().shape.kind {
        ShapeKind::Mirror => edges.push((Edge::SystemClass, object)),
        _ => edges.push((Edge::JniGlobal, object)),
    });
    for os_thread in world.threads() {
        let first = edges.len();
        let thread = cx.object_in(&os_thread.current);
        edges.extend(thread.map(|thread| (Edge::Thread, thread)));
        for (depth, view) in (0..).zip(frame_views(os_thread)) {
            for (slot, content) in (0..).zip(view.locals.into_iter().chain(view.stack)) {
                if let SlotView::Reference(Some(object)) = content {
                    let frame = view.frame;
                    let edge = Edge::StackLocal {
                        thread,
                        depth,
                        frame,
                        slot,
                    };
                    edges.push((edge, object));
                }
            }
        }
        // The rest are handles, held monitors and the like.
        let mut seen: FxHashSet<_> = edges[first..].iter().map(|(_, it)| it.address()).collect();
        world.for_each_root_of(cx, os_thread, |object| {
            if seen.insert(object.address()) {
                edges.push((Edge::Other, object));
            }
        });
    }
    edges
}
