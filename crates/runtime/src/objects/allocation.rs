//! Allocating instances and arrays in the heap (JVMS 2.5.3).
//!
//! Each thread has a *thread-local allocation buffer* (TLAB): a zeroed stretch of the heap from which
//! it takes objects by moving a pointer, with no lock. When that is used up, the thread asks the heap
//! for more. When the heap has no more, it collects. Only if that frees too little does it throw
//! `OutOfMemoryError`.

use classfile::Access;
use heap::{Cause, Ref, ShapeKind};

use crate::{Class, Handle, Object, Primitive, Thread, Throws, World, exception, method, vm};

/// HotSpot's limit, which the class library's growth policies assume.
const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;

/// A thread's allocation buffer at one moment.
pub struct TlabUsage {
    pub bounds: std::ops::Range<usize>,
    /// The address of the next object.
    pub top: usize,
    /// The bytes that the thread has ever allocated, in buffers or not.
    pub allocated: u64,
}

impl Thread {
    pub fn tlab_usage(&self) -> TlabUsage {
        TlabUsage {
            bounds: self.tlab.bounds(),
            top: self.tlab.top.get(),
            allocated: self.tlab.allocated(),
        }
    }

    /// Allocates from the TLAB alone, so never collects.
    ///
    /// # Safety
    /// `word` is a class word, `length` is given if that is an array's, and `size` is the size of
    /// such an object.
    #[inline(always)]
    pub unsafe fn allocate_in_tlab(
        &self,
        word: u32,
        size: usize,
        length: Option<u32>,
    ) -> Option<Ref> {
        let object = self.tlab.bump(size)?;
        write_header(object, word, length);
        Some(object)
    }

    /// A zeroed instance, if the TLAB has room. References that the caller holds stay valid.
    #[inline(always)]
    pub fn instance_in_tlab(&self, class: &Class) -> Option<Object<'_>> {
        if class.shape.kind == ShapeKind::Mirror {
            return None;
        }
        // SAFETY: only mirrors differ from their class's size. The object is new, and the thread stays borrowed.
        unsafe {
            Object::from_ref(self.allocate_in_tlab(
                class.word(),
                class.shape.size as usize,
                None,
            )?)
        }
    }

    /// The same for an array of `class`.
    #[inline(always)]
    pub fn array_in_tlab(&self, class: &Class, length: usize) -> Option<Object<'_>> {
        if !class.is_array() || length > MAX_ARRAY_LENGTH {
            return None;
        }
        let size = heap::array_size(class.element_shift(), length);
        // SAFETY: that is the array's size. The object is new, and the thread stays borrowed.
        unsafe { Object::from_ref(self.allocate_in_tlab(class.word(), size, Some(length as u32))?) }
    }

    pub(crate) fn allocate(
        &mut self,
        class: &Class,
        size: usize,
        length: Option<u32>,
    ) -> Throws<Handle> {
        let object = match self
            .tlab
            .bump(size)
            .or_else(|| vm().heap.allocate(&mut self.tlab, size))
        {
            Some(object) => object,
            None => {
                // The class may be held by nothing but this call.
                let _mirror = self.handle_of(class.mirror_root());
                self.allocate_after_collecting(size)
                    .ok_or_else(|| self.throw_out_of_memory(exception::HEAP_SPACE))?
            }
        };
        write_header(object, class.word(), length);
        Ok(self.root(object).expect("a new object"))
    }

    fn allocate_after_collecting(&mut self, size: usize) -> Option<Ref> {
        loop {
            let seen = vm().heap.collections();
            let collect = |cx: &Thread, world: &World| {
                // If another thread has collected meanwhile, there is probably room.
                if vm().heap.collections() != seen {
                    return None;
                }
                Some(world.collect(cx, Cause::Allocation(size)))
            };
            let collected = match self.stop_for_collection(true, collect) {
                Some(collected) => collected,
                None => Some(self.allocate_beside_critical_sections(size)),
            };
            if let Some(block) = collected {
                self.tlab.count_outside(size);
                return block;
            }
            if let Some(block) = vm().heap.allocate(&mut self.tlab, size) {
                return Some(block);
            }
        }
    }

    /// While nothing may move, Eden cannot be emptied, but the old generation can be used and swept.
    /// Only when that is full of live objects does the thread wait for the sections to end.
    fn allocate_beside_critical_sections(&mut self, size: usize) -> Option<Ref> {
        let collect = |cx: &Thread, world: &World| world.collect(cx, Cause::Allocation(size));
        if let Some(block) = vm().heap.allocate_in_old(size) {
            return Some(block);
        }
        if let Some(block) = self.stop_the_world(collect) {
            return Some(block);
        }
        self.stop_for_collection(false, collect)?
    }

    /// A zeroed instance, whatever the state of its class.
    pub fn allocate_instance(&mut self, class: &Class) -> Throws<Handle> {
        if class.shape.kind == ShapeKind::Mirror {
            // Only the VM makes mirrors, each with room for its class's static fields.
            return Err(self.throw("java/lang/IllegalAccessException", class));
        }
        self.allocate(class, class.shape.size as usize, None)
    }

    /// `new`: initialises the class, and returns a zeroed instance.
    pub fn new_instance(&mut self, class: &'static Class) -> Throws<Handle> {
        if class
            .access
            .intersects(Access::ABSTRACT | Access::INTERFACE)
        {
            return Err(self.throw(exception::INSTANTIATION, class));
        }
        class.initialize(self)?;
        self.allocate_instance(class)
    }

    /// Has `object` finalized once it is unreachable, if its class has a finalizer. That is due only
    /// when it has been cloned, or has reached `Object`'s constructor (JLS 12.6.1).
    pub fn register_finalizer(&mut self, object: Handle) -> Throws<()> {
        if self.class_of(object).has_finalizer() {
            method!(
                "java/lang/ref/Finalizer",
                "register",
                "(Ljava/lang/Object;)V"
            )
            .call(self, &[object.into()])?;
        }
        Ok(())
    }

    /// A zeroed array with elements of `component`, which may be a primitive class.
    pub fn new_array(&mut self, component: &'static Class, length: i32) -> Throws<Handle> {
        let class = component.array_class(self)?;
        let Ok(count) = usize::try_from(length) else {
            return Err(self.throw(exception::NEGATIVE_ARRAY_SIZE, length));
        };
        if count > MAX_ARRAY_LENGTH {
            return Err(self.throw_out_of_memory("Requested array size exceeds VM limit"));
        }
        self.allocate(
            class,
            heap::array_size(class.element_shift(), count),
            Some(count as u32),
        )
    }

    /// `multianewarray`: an array of `class`, with the first `lengths.len()` dimensions filled in.
    pub fn new_multi_array(&mut self, class: &'static Class, lengths: &[i32]) -> Throws<Handle> {
        if let Some(negative) = lengths.iter().find(|length| **length < 0) {
            return Err(self.throw(exception::NEGATIVE_ARRAY_SIZE, negative));
        }
        let component = class.component().expect("an array class");
        let (count, inner) = (lengths[0], &lengths[1..]);
        let array = self.new_array(component, count)?;
        for index in 0..if inner.is_empty() { 0 } else { count as usize } {
            if let [length] = inner
                && let Some(row) = self.array_in_tlab(component, *length as usize)
            {
                self.get(array).set_element(index, Some(row));
                continue;
            }
            self.scope(|cx| {
                let row = cx.new_multi_array(component, inner)?;
                cx.get(array).set_element(index, Some(cx.get(row)));
                Ok(())
            })?;
        }
        Ok(array)
    }

    pub fn new_array_of<T: Primitive>(&mut self, elements: &[T]) -> Throws<Handle> {
        let array = self.new_array(
            vm().primitive(T::TYPE),
            elements.len().try_into().unwrap_or(i32::MAX),
        )?;
        self.get(array).write_elements(0, elements);
        Ok(array)
    }

    pub fn new_reference_array_of(
        &mut self,
        component: &'static Class,
        elements: &[Option<Handle>],
    ) -> Throws<Handle> {
        self.new_reference_array(component, elements.iter(), |_, element| Ok(*element))
    }

    /// An array of what `make` returns for each item, called in a scope of its own.
    pub fn new_reference_array<T, R: Into<Option<Handle>>>(
        &mut self,
        component: &'static Class,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut make: impl FnMut(&mut Thread, T) -> Throws<R>,
    ) -> Throws<Handle> {
        let items = items.into_iter();
        let array = self.new_array(component, items.len() as i32)?;
        for (index, item) in items.enumerate() {
            self.scope(|cx| {
                let element = make(cx, item)?.into();
                cx.get(array)
                    .set_element(index, element.map(|element| cx.get(element)));
                Ok(())
            })?;
        }
        Ok(array)
    }

    /// The copy that `Object.clone` makes.
    pub fn shallow_copy(&mut self, original: Handle) -> Throws<Handle> {
        let class = self.class_of(original);
        let copy = match class.component() {
            Some(component) => self.new_array(component, self.get(original).length() as i32)?,
            None => self.new_instance(class)?,
        };
        self.get(copy).copy_from(self.get(original));
        self.register_finalizer(copy).map(|()| copy)
    }
}

#[inline(always)]
fn write_header(object: Ref, word: u32, length: Option<u32>) {
    // SAFETY: the heap has just handed out this zeroed block, which has room for the header.
    unsafe {
        *((object.address() + heap::CLASS_OFFSET) as *mut u32) = word;
        if let Some(length) = length {
            *((object.address() + heap::LENGTH_OFFSET) as *mut u32) = length;
        }
    }
}
