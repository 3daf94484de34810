//! A mock VM: a few classes, a table of roots, a weak table and one class loader.

use std::sync::LazyLock;

use minijvm_heap::*;

/// Every kind of object but a plain `Object` carries a number here, by which tests recognise it.
const ID_OFFSET: usize = 16;
pub const LAYOUT: ReferenceLayout = ReferenceLayout {
    referent: 8,
    discovered: 12,
    next: 20,
};
const MIRROR_SIZE: usize = 24;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    /// Only a header.
    Empty,
    /// Three reference fields.
    Node,
    /// A node whose class belongs to the VM's one class loader.
    Loaded,
    /// One field besides the referent.
    Reference(Strength),
    /// One field and this many statics.
    Mirror(usize),
    Bytes(usize),
    Array(usize),
}

impl Kind {
    pub fn size(self) -> usize {
        match self {
            Kind::Empty => HEADER_SIZE,
            Kind::Node | Kind::Loaded => 24,
            Kind::Reference(_) => 32,
            Kind::Mirror(statics) => (MIRROR_SIZE + 4 * statics + 8).next_multiple_of(8),
            Kind::Bytes(length) => array_size(0, length),
            Kind::Array(length) => array_size(2, length),
        }
    }

    /// How many slots the program may store into.
    pub fn slots(self) -> usize {
        match self {
            Kind::Empty | Kind::Bytes(_) => 0,
            Kind::Node | Kind::Loaded => 3,
            Kind::Reference(_) => 1,
            Kind::Mirror(statics) => 1 + statics,
            Kind::Array(length) => length,
        }
    }

    pub fn offset(self, index: usize) -> usize {
        assert!(index < self.slots());
        match self {
            Kind::Reference(_) => 24,
            Kind::Mirror(_) => 20 + 4 * index,
            Kind::Array(_) => ELEMENTS_OFFSET + 4 * index,
            _ => [8, 12, 20][index],
        }
    }

    pub fn id_offset(self) -> Option<usize> {
        match self {
            Kind::Empty => None,
            Kind::Bytes(_) | Kind::Array(_) => Some(12),
            _ => Some(ID_OFFSET),
        }
    }
}

/// Four bytes of an object. Tests use them only until the next allocation.
pub fn field(object: Ref, offset: usize) -> &'static ReferenceCell {
    assert!(!object.is_null());
    // SAFETY: tests pass live objects and offsets inside them.
    unsafe { &*((object.address() + offset) as *const ReferenceCell) }
}

pub fn bytes(object: Ref, offsets: std::ops::Range<usize>) -> &'static mut [u8] {
    // SAFETY: as for `field`.
    unsafe {
        std::slice::from_raw_parts_mut((object.address() + offsets.start) as *mut u8, offsets.len())
    }
}

pub fn store(object: Ref, offset: usize, value: Ref) {
    field(object, offset).set(value);
    write_barrier(object.address() + offset);
}

fn write(object: Ref, offset: usize, value: usize) {
    field(object, offset).set(Ref::from_bits(value as u32));
}

/// Puts a shape where a class word can name it, for good.
fn define(
    kind: ShapeKind,
    size: u32,
    references: &[u32],
    holder: Option<&'static ReferenceCell>,
) -> usize {
    static RECORDS: LazyLock<Reservation> = LazyLock::new(|| Reservation::low(64 << 20).unwrap());
    static USED: std::sync::Mutex<usize> = std::sync::Mutex::new(0);
    let mut used = USED.lock().unwrap();
    let address = RECORDS.start() + *used;
    *used += std::mem::size_of::<Shape>();
    assert!(*used <= RECORDS.len());
    let mut shape = Shape::new(kind, size, references.into(), holder);
    shape.may_be_holder = kind == ShapeKind::Instance;
    // SAFETY: these bytes of the reservation were just set aside.
    unsafe { (address as *mut Shape).write(shape) };
    address
}

pub struct VmRoots {
    pub strong: Vec<ReferenceCell>,
    /// Dead entries become null.
    pub weak: Vec<Ref>,
    /// The class loader, and a root that lives only as long as it does.
    pub holder: &'static ReferenceCell,
    pub dependent: ReferenceCell,
    revealed: bool,
    /// The kind of each collection so far.
    pub history: Vec<Collection>,
}

impl Roots for VmRoots {
    fn method_area(&self) -> (usize, usize) {
        (96 << 10, 32 << 10)
    }

    fn strong(&mut self, collection: Collection, visit: &mut dyn FnMut(&ReferenceCell)) {
        self.strong.iter().for_each(&mut *visit);
        if collection == Collection::Young {
            visit(self.holder);
        }
        if collection == Collection::Young || self.revealed {
            visit(&self.dependent);
        }
    }

    fn dependent(&mut self, marked: &[Ref], found: &mut Vec<Ref>) {
        if marked.contains(&self.holder.get()) {
            assert!(!self.revealed, "a holder is reported once");
            self.revealed = true;
            found.push(self.dependent.get());
        }
    }

    fn retain(&mut self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {
        self.weak
            .iter_mut()
            .for_each(|entry| *entry = forward(*entry).unwrap_or(Ref::NULL));
        if collection == Collection::Full {
            self.holder
                .set(forward(self.holder.get()).unwrap_or(Ref::NULL));
            if !self.revealed {
                self.dependent.set(Ref::NULL);
            }
        }
    }

    fn finished(&mut self, collection: Collection) {
        self.revealed = false;
        self.history.push(collection);
    }
}

pub struct Vm {
    pub heap: Heap,
    pub tlab: Tlab,
    pub roots: VmRoots,
    classes: [usize; 10],
}

impl Vm {
    pub fn new(config: Config, roots: usize) -> Vm {
        let heap = Heap::new(&config).unwrap();
        // SAFETY: the tests' references have this layout.
        unsafe { heap.set_reference_layout(LAYOUT) };
        let holder = &*Box::leak(Box::<ReferenceCell>::default());
        let reference = |strength| define(ShapeKind::Reference(strength), 32, &[12, 20, 24], None);
        let classes = [
            define(ShapeKind::Instance, 8, &[], None),
            define(ShapeKind::Instance, 24, &[8, 12, 20], None),
            define(ShapeKind::Instance, 24, &[8, 12, 20], Some(holder)),
            define(ShapeKind::Mirror, MIRROR_SIZE as u32, &[20], None),
            define(ShapeKind::PrimitiveArray { element_shift: 0 }, 0, &[], None),
            define(ShapeKind::ReferenceArray, 0, &[], None),
            reference(Strength::Soft),
            reference(Strength::Weak),
            reference(Strength::Final),
            reference(Strength::Phantom),
        ];
        let strong = (0..roots).map(|_| ReferenceCell::default()).collect();
        let dependent = ReferenceCell::default();
        let roots = VmRoots {
            strong,
            weak: vec![],
            holder,
            dependent,
            revealed: false,
            history: vec![],
        };
        Vm {
            heap,
            tlab: Tlab::default(),
            roots,
            classes,
        }
    }

    /// A VM whose heap has a fixed size.
    pub fn sized(heap: usize, young: usize, config: Config) -> Vm {
        Vm::new(
            Config {
                initial: Some(heap),
                maximum: Some(heap),
                young: Some(young),
                ..config
            },
            8,
        )
    }

    pub fn collect(&mut self, cause: Cause) -> Option<Ref> {
        self.heap.retire(&mut self.tlab);
        // SAFETY: there is one thread, and tests keep what they use in the roots.
        unsafe { self.heap.collect(cause, &mut self.roots) }
    }

    pub fn verify(&mut self) {
        self.heap.retire(&mut self.tlab);
        // SAFETY: as for `collect`.
        unsafe { self.heap.verify(&mut self.roots) }
    }

    pub fn try_allocate(&mut self, kind: Kind) -> Option<Ref> {
        let size = kind.size();
        let block = self
            .tlab
            .bump(size)
            .or_else(|| self.heap.allocate(&mut self.tlab, size));
        let object = block.or_else(|| self.collect(Cause::Allocation(size)))?;
        assert_eq!(
            bytes(object, 0..size)
                .iter()
                .fold(0, |all, byte| all | byte),
            0,
            "new memory is zero"
        );
        self.format(object, kind);
        Some(object)
    }

    pub fn format(&self, object: Ref, kind: Kind) {
        Vm::format_with(&self.classes, object, kind);
    }

    /// [`Vm::format`] for other threads.
    pub fn formatter(&self) -> impl Fn(Ref, Kind) + Sync + use<> {
        let classes = self.classes;
        move |object, kind| Vm::format_with(&classes, object, kind)
    }

    fn format_with(classes: &[usize], object: Ref, kind: Kind) {
        let class = match kind {
            Kind::Empty => 0,
            Kind::Node => 1,
            Kind::Loaded => 2,
            Kind::Mirror(_) => 3,
            Kind::Bytes(_) => 4,
            Kind::Array(_) => 5,
            Kind::Reference(strength) => 6 + strength as usize,
        };
        write(object, CLASS_OFFSET, classes[class]);
        if let Kind::Bytes(length) | Kind::Array(length) = kind {
            write(object, LENGTH_OFFSET, length);
        } else if let Kind::Mirror(statics) = kind {
            write(object, MIRROR_SIZE_OFFSET, kind.size());
            write(object, MIRROR_REFERENCES_OFFSET, statics);
        }
    }

    /// Allocates an object and keeps it in a root.
    pub fn keep(&mut self, root: usize, kind: Kind) -> Ref {
        let object = self.try_allocate(kind).expect("out of memory");
        self.roots.strong[root].set(object);
        object
    }

    /// Adds a two-element array, holding a new object, to the chain in a root.
    pub fn push(&mut self, root: usize, kind: Kind) -> Option<()> {
        let link = self.try_allocate(Kind::Array(2))?;
        store(link, ELEMENTS_OFFSET, self.root(root));
        self.roots.strong[root].set(link);
        let object = self.try_allocate(kind)?;
        store(self.root(root), ELEMENTS_OFFSET + 4, object);
        Some(())
    }

    pub fn root(&self, root: usize) -> Ref {
        self.roots.strong[root].get()
    }

    pub fn drop_root(&self, root: usize) {
        self.roots.strong[root].set(Ref::NULL);
    }

    pub fn usage(&self, space: Space) -> Usage {
        self.heap.statistics().pool(space).usage
    }

    /// Takes the pending references, as the JDK's reference handler does.
    pub fn take_pending(&self) -> Vec<Ref> {
        let mut pending = Vec::new();
        let mut next = self.heap.take_pending_references();
        while !next.is_null() {
            pending.push(next);
            let discovered = field(next, LAYOUT.discovered as usize);
            next = discovered.get();
            discovered.set(Ref::NULL);
        }
        pending
    }
}
