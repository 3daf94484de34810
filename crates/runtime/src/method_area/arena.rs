//! An arena owns all that is unloaded together: the classes of one loader, or one weak hidden
//! class, with their translated code and the heap objects that their constants name.
//!
//! An arena lives while its *holder* (the `ClassLoader`, or the hidden class's mirror) does, and
//! only then do its roots count. Those of the JDK's built-in loaders are permanent.

use std::any::Any;

use heap::ReferenceCell;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use crate::{Class, Content, Object, Root, Thread, vm};

pub struct Arena {
    /// A root like the others; `None` in a permanent arena.
    holder: Option<Root>,
    pub(crate) is_boot: bool,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    classes: Vec<&'static Class>,
    /// Each chunk is filled but never grown, so that roots keep their addresses.
    roots: Vec<Vec<Root>>,
    /// Addresses of the arenas whose holders are among the roots.
    dependencies: FxHashSet<usize>,
    owned: Vec<Box<dyn Any + Send + Sync>>,
    /// By [`Content`].
    bytes: [usize; 2],
}

impl Arena {
    pub(crate) fn boot() -> &'static Arena {
        Box::leak(Box::new(Arena {
            holder: None,
            is_boot: true,
            contents: Mutex::default(),
        }))
    }

    /// An arena that lives while `holder` does, or for ever.
    pub(crate) fn new(holder: Option<Object<'_>>) -> &'static Arena {
        let holder = holder.map(|holder| Root::new(holder.to_ref()));
        let arena: &'static Arena = Box::leak(Box::new(Arena {
            holder,
            is_boot: false,
            contents: Mutex::default(),
        }));
        vm().young_roots.lock().extend(arena.holder());
        vm().arenas.lock().push(arena);
        arena
    }

    #[inline]
    pub fn is_permanent(&self) -> bool {
        self.holder.is_none()
    }

    /// Whether the full collection that moves objects by `forward` unloads the arena.
    pub fn is_dead(&self, forward: &dyn Fn(heap::Ref) -> Option<heap::Ref>) -> bool {
        self.holder()
            .is_some_and(|holder| forward(holder.get()).is_none())
    }

    /// The holder as a class's [`heap::Shape`] names it.
    pub(crate) fn holder_cell(&self) -> Option<&ReferenceCell> {
        self.holder().map(Root::cell)
    }

    pub(crate) fn holder(&self) -> Option<&Root> {
        self.holder.as_ref()
    }

    /// Whether this arena's contents may refer to `other`'s without keeping them alive.
    #[inline]
    pub fn is_outlived_by(&self, other: &Arena) -> bool {
        other.is_permanent() || std::ptr::eq(self, other)
    }

    /// A new root. If it starts null, this crate may set it once.
    pub fn root(&'static self, object: Option<Object<'_>>) -> &'static Root {
        let root = {
            let roots = &mut self.contents.lock().roots;
            if roots
                .last()
                .is_none_or(|chunk| chunk.len() == chunk.capacity())
            {
                roots.push(Vec::with_capacity(8 << roots.len().min(7)));
            }
            let root = roots
                .last_mut()
                .expect("a chunk with room")
                .push_mut(Root::null());
            // SAFETY: the chunk is neither grown nor freed while the arena lives.
            unsafe { &*std::ptr::from_ref(root) }
        };
        if let Some(object) = object {
            Arena::set_root(root, object);
        }
        root
    }

    pub(crate) fn set_root(root: &'static Root, object: Object<'_>) {
        assert!(
            root.get().is_null(),
            "a root is set once, so that it is listed once"
        );
        root.set(Some(object));
        vm().young_roots.lock().push(root);
    }

    pub(crate) fn for_each_root(&'static self, mut visit: impl FnMut(&'static Root)) {
        self.holder().into_iter().for_each(&mut visit);
        // SAFETY: as in `root`.
        self.contents
            .lock()
            .roots
            .iter()
            .flatten()
            .for_each(|root| visit(unsafe { &*std::ptr::from_ref(root) }));
    }

    /// Keeps `other` loaded for as long as this arena is.
    pub(crate) fn depend_on(&'static self, cx: &Thread, other: &'static Arena) {
        if !self.is_outlived_by(other)
            && self
                .contents
                .lock()
                .dependencies
                .insert(std::ptr::from_ref(other) as usize)
        {
            self.root(other.holder().and_then(|holder| cx.object_in(holder)));
        }
    }

    /// Keeps `value` until the arena is unloaded, counting it and `extra_bytes` as method area.
    pub fn own<T: Any + Send + Sync>(&'static self, value: T, extra_bytes: usize) -> &'static T {
        self.own_as(Content::Metadata, value, extra_bytes)
    }

    pub fn own_as<T: Any + Send + Sync>(
        &'static self,
        content: Content,
        value: T,
        extra_bytes: usize,
    ) -> &'static T {
        self.charge_as(content, size_of::<T>() + extra_bytes);
        let owned = &mut self.contents.lock().owned;
        let value: &T = owned
            .push_mut(Box::new(value))
            .downcast_ref()
            .expect("just pushed");
        // SAFETY: the box is freed only with the arena.
        unsafe { &*std::ptr::from_ref(value) }
    }

    pub(crate) fn charge(&self, bytes: usize) {
        self.charge_as(Content::Metadata, bytes);
    }

    fn charge_as(&self, content: Content, bytes: usize) {
        self.contents.lock().bytes[content as usize] += bytes;
        vm().class_space.charge(self, content, bytes);
    }

    pub(crate) fn adopt(&self, class: &'static Class, bytes: usize) {
        self.contents.lock().classes.push(class);
        self.charge(bytes);
    }

    pub(crate) fn classes(&self) -> Vec<&'static Class> {
        self.classes_after(0)
    }

    pub(crate) fn classes_after(&self, skipped: usize) -> Vec<&'static Class> {
        self.contents
            .lock()
            .classes
            .iter()
            .skip(skipped)
            .copied()
            .collect()
    }

    /// # Safety
    /// Nothing refers to the arena or its contents any more.
    pub(crate) unsafe fn unload(&'static self) {
        // SAFETY: `new` leaked this box, and the caller promises that it is unused.
        let contents = unsafe { Box::from_raw(std::ptr::from_ref(self).cast_mut()) }
            .contents
            .into_inner();
        vm().class_space.refund(contents.bytes);
        for class in contents.classes {
            log::debug!("unloading {}", class.name);
            // SAFETY: as above.
            unsafe { vm().class_space.free(class) };
        }
    }
}
