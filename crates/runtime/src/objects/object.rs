//! Raw access to an object's header, fields and elements.
//!
//! Invariant: an `Object<'a>` borrows a running thread, so no collection happens during `'a`.
//! Java lets threads race on fields and elements, so every access of one is atomic.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{self, Relaxed, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use classfile::BasicType;
use heap::{ELEMENTS_OFFSET, Ref, ReferenceCell, mark};

use crate::calls::known::Record;
use crate::{Class, Field, FieldType, KnownField, Method, Thread, Value, field};

const RESOLVED_METHOD: &str = "java/lang/invoke/ResolvedMethodName";
static TARGET_METHOD: KnownField<Record<Method>> = KnownField::new(RESOLVED_METHOD, "vmtarget");

/// A type that fields and array elements can have, other than a reference.
///
/// # Safety
/// `Self` has the size of `TYPE`, which is not `Reference`.
pub unsafe trait Primitive: Copy + Default + 'static {
    const TYPE: BasicType;

    /// Truncates a frame slot.
    fn from_slot(slot: u64) -> Self;

    /// Widens to a frame slot. Above bit 31 only `long` and `double` are meaningful.
    fn to_slot(self) -> u64;

    /// # Safety
    /// `address` is aligned and holds a `Self`.
    unsafe fn load(address: usize, order: Ordering) -> Self;

    /// # Safety
    /// As for [`Primitive::load`].
    unsafe fn store(self, address: usize, order: Ordering);
}

macro_rules! primitives {
    ($($type:ty: $basic:ident, $atomic:ty, $from:expr, $to:expr;)*) => {$(
        // SAFETY: each row pairs a type with the primitive of its size.
        unsafe impl Primitive for $type {
            const TYPE: BasicType = BasicType::$basic;

            #[inline(always)]
            fn from_slot(slot: u64) -> Self {
                ($from as fn(u64) -> Self)(slot)
            }

            #[inline(always)]
            fn to_slot(self) -> u64 {
                ($to as fn(Self) -> u64)(self)
            }

            #[inline(always)]
            unsafe fn load(address: usize, order: Ordering) -> Self {
                // SAFETY: the caller's promise.
                Self::from_slot(unsafe { <$atomic>::from_ptr(address as _) }.load(order) as u64)
            }

            #[inline(always)]
            unsafe fn store(self, address: usize, order: Ordering) {
                // SAFETY: the caller's promise.
                unsafe { <$atomic>::from_ptr(address as _) }.store(self.to_slot() as _, order)
            }
        }
    )*};
}

primitives! {
    bool: Boolean, AtomicU8, |slot| slot & 1 != 0, |value| value as u64;
    i8: Byte, AtomicU8, |slot| slot as i8, |value| value as u32 as u64;
    u8: Byte, AtomicU8, |slot| slot as u8, |value| value as i8 as u32 as u64;
    u16: Char, AtomicU16, |slot| slot as u16, |value| value as u64;
    i16: Short, AtomicU16, |slot| slot as i16, |value| value as u32 as u64;
    i32: Int, AtomicU32, |slot| slot as i32, |value| value as u32 as u64;
    u32: Int, AtomicU32, |slot| slot as u32, |value| value as u64;
    u64: Long, AtomicU64, |slot| slot, |value| value;
    i64: Long, AtomicU64, |slot| slot as i64, |value| value as u64;
    f32: Float, AtomicU32, |slot| f32::from_bits(slot as u32), |value| value.to_bits() as u64;
    f64: Double, AtomicU64, f64::from_bits, f64::to_bits;
}

/// A non-null reference that is valid for `'a`. `==` is Java's.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Object<'a>(Ref, PhantomData<&'a Thread>);

impl<'a> Object<'a> {
    /// # Safety
    /// `reference` is null or current, and no collection happens during `'a`.
    #[inline(always)]
    pub unsafe fn from_ref(reference: Ref) -> Option<Object<'a>> {
        if reference.is_null() {
            None
        } else {
            Some(Object(reference, PhantomData))
        }
    }

    #[inline(always)]
    pub fn to_ref(self) -> Ref {
        self.0
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.address()
    }

    #[inline(always)]
    pub fn class(self) -> &'static Class {
        // SAFETY: the header's class word is the address of a class, which the object keeps loaded.
        unsafe { Class::from_word(*((self.address() + heap::CLASS_OFFSET) as *const u32)) }
    }

    /// The mark word: identity hash, age and lock bits.
    #[inline]
    pub fn mark_word(self) -> u32 {
        self.mark().load(Relaxed)
    }

    #[inline(always)]
    pub(crate) fn mark(self) -> &'a AtomicU32 {
        // SAFETY: every object starts with its mark word.
        unsafe { AtomicU32::from_ptr((self.address() + heap::MARK_OFFSET) as _) }
    }

    /// Bytes, header and padding included.
    pub fn size(self) -> usize {
        // SAFETY: the object is current.
        unsafe { heap::size_of(self.0) }
    }

    /// `System.identityHashCode`: drawn on first use and kept in the mark word.
    #[inline]
    pub fn identity_hash(self, cx: &Thread) -> i32 {
        let mut word = self.mark().load(Relaxed);
        while word >> mark::HASH_SHIFT == 0 {
            let hashed = word | cx.next_random() << mark::HASH_SHIFT;
            word = self
                .mark()
                .compare_exchange(word, hashed, Relaxed, Relaxed)
                .map_or_else(|now| now, |_| hashed);
        }
        // An odd multiplier spreads the header's 26 bits over the 31 that programs are used to.
        ((word >> mark::HASH_SHIFT).wrapping_mul(0x2545_f491) & 0x7fff_ffff) as i32
    }

    #[inline(always)]
    fn address_of<T: FieldType>(self, field: &KnownField<T>) -> usize {
        self.address() + field.offset_in(self.class())
    }

    #[inline(always)]
    pub fn get<T: Primitive>(self, field: &KnownField<T>) -> T {
        // SAFETY: `address_of` has checked that the object has the field, and that it holds a `T`.
        unsafe { T::load(self.address_of(field), SeqCst) }
    }

    #[inline(always)]
    pub fn set<T: Primitive>(self, field: &KnownField<T>, value: T) {
        // SAFETY: as in `get`.
        unsafe { value.store(self.address_of(field), Ordering::Release) }
    }

    #[inline(always)]
    pub fn reference(self, field: &KnownField<Ref>) -> Option<Object<'a>> {
        // SAFETY: as in `get`.
        unsafe { Object::load(self.address_of(field)) }
    }

    #[inline(always)]
    pub fn set_reference(self, field: &KnownField<Ref>, value: Option<Object<'_>>) {
        // SAFETY: as in `get`.
        unsafe { Object::store(self.address_of(field), value) }
    }

    /// An `int` field, for an atomic update.
    pub(crate) fn atomic(self, field: &KnownField<i32>) -> &'a AtomicI32 {
        // SAFETY: as in `get`.
        unsafe { AtomicI32::from_ptr(self.address_of(field) as _) }
    }

    /// The VM's own record of this object, whose address an injected `long` field holds.
    #[inline]
    pub(crate) fn record<T>(self, field: &KnownField<Record<T>>) -> Option<&'static T> {
        // SAFETY: only `set_record` writes the field, and the object keeps the record's arena loaded.
        unsafe { (u64::load(self.address_of(field), SeqCst) as *const T).as_ref() }
    }

    /// The method that a `ResolvedMethodName` stands for.
    pub fn target_method(self) -> Option<&'static Method> {
        self.record(&TARGET_METHOD)
    }

    /// Makes a `ResolvedMethodName` stand for `method`, and keep its class loaded.
    pub fn set_target_method(self, cx: &Thread, method: &'static Method) {
        let mirror = cx.object_in(method.class().mirror_root());
        self.set_reference(field!(RESOLVED_METHOD, "vmholder"), mirror);
        self.set_record(&TARGET_METHOD, method);
    }

    pub(crate) fn set_record<T>(self, field: &KnownField<Record<T>>, record: &'static T) {
        // SAFETY: as in `get`.
        unsafe {
            (std::ptr::from_ref(record) as u64).store(self.address_of(field), Ordering::Release)
        }
    }

    /// # Safety
    /// `address` is that of a reference field or element, and no collection happens during `'a`.
    #[inline(always)]
    pub unsafe fn load(address: usize) -> Option<Object<'a>> {
        // SAFETY: the caller's promise.
        unsafe { Object::from_ref((*(address as *const ReferenceCell)).get()) }
    }

    /// Stores a reference, with the write barrier.
    ///
    /// # Safety
    /// `address` is that of a reference field or element.
    #[inline(always)]
    pub unsafe fn store(address: usize, value: Option<Object<'_>>) {
        // SAFETY: the caller's promise.
        unsafe {
            (value.map_or(0, |object| object.0.bits()) as i32).store(address, Ordering::Release)
        };
        heap::write_barrier(address);
    }

    /// The value of `field`, an instance field of this object or a static field of this mirror.
    pub fn field(self, cx: &Thread, field: &Field) -> Value {
        // SAFETY: `place_of` has checked that the object has the field.
        unsafe {
            Value::from_slot(
                cx,
                field.basic_type,
                load_slot(self.place_of(field), field.basic_type),
            )
        }
    }

    /// The class of a reference is not checked against the field's type.
    pub fn set_field(self, cx: &Thread, field: &Field, value: Value) {
        assert_eq!(value.kind(), field.basic_type.kind(), "a value for {field}");
        // SAFETY: `place_of` has checked that the object has the field.
        unsafe { store_slot(self.place_of(field), field.basic_type, value.to_slot(cx)) }
    }

    fn place_of(self, field: &Field) -> usize {
        let has_field = match field.is_static() {
            true => field.class().mirror_root().get() == self.0,
            false => self.class().is_subtype_of(field.class()),
        };
        assert!(has_field, "{field} on {}", self.class());
        self.address() + field.offset as usize
    }

    /// An array's length.
    #[inline(always)]
    pub fn length(self) -> usize {
        assert!(self.class().is_array());
        // SAFETY: every array has a length.
        unsafe { *((self.address() + heap::LENGTH_OFFSET) as *const u32) as usize }
    }

    /// The address of `count` elements of `basic_type` from `start`, if this array has them.
    #[inline(always)]
    pub fn elements_at(self, basic_type: BasicType, start: usize, count: usize) -> Option<usize> {
        let fits = self.class().element_type() == Some(basic_type)
            && start.checked_add(count)? <= self.length();
        if !fits {
            return None;
        }
        Some(self.address() + ELEMENTS_OFFSET + (start << self.class().element_shift()))
    }

    /// The elements of a primitive array, for reading in bulk. A racing Java thread may change them.
    #[inline]
    pub fn elements<T: Primitive>(self) -> &'a [T] {
        self.try_elements().expect("an array of the right type")
    }

    /// The same, or `None` unless this is an array of `T`.
    #[inline(always)]
    pub fn try_elements<T: Primitive>(self) -> Option<&'a [T]> {
        // SAFETY: the array has these elements.
        self.raw_elements().map(|elements| unsafe { &*elements })
    }

    /// The elements of an array of `T`, for code that writes them or an array that may be the same.
    #[inline(always)]
    pub fn cells<T: Primitive>(self) -> Option<&'a [Cell<T>]> {
        // SAFETY: the array has these elements, and a cell has the layout of its content.
        self.raw_elements::<T>()
            .map(|elements| unsafe { &*(elements as *const [Cell<T>]) })
    }

    /// The UTF-16 code units in a `byte[]`.
    #[inline(always)]
    pub fn units(self) -> Option<&'a [Cell<u16>]> {
        let bytes = self.raw_elements::<u8>()?;
        // SAFETY: the array has these bytes, and its elements start on a multiple of 8.
        Some(unsafe { std::slice::from_raw_parts(bytes.cast(), bytes.len() / 2) })
    }

    #[inline(always)]
    fn raw_elements<T: Primitive>(self) -> Option<*const [T]> {
        let first = (self.address() + ELEMENTS_OFFSET) as *const T;
        if self.class().element_type() != Some(T::TYPE) {
            return None;
        }
        Some(std::ptr::slice_from_raw_parts(first, self.length()))
    }

    #[inline]
    pub fn write_elements<T: Primitive>(self, start: usize, values: &[T]) {
        let address = self
            .elements_at(T::TYPE, start, values.len())
            .expect("elements within the array");
        // SAFETY: type and bounds were checked; `copy` allows overlap.
        unsafe { std::ptr::copy(values.as_ptr(), address as *mut T, values.len()) }
    }

    #[inline]
    pub fn element(self, index: usize) -> Option<Object<'a>> {
        let address = self
            .elements_at(BasicType::Reference, index, 1)
            .expect("an element within the array");
        // SAFETY: type and bounds were checked.
        unsafe { Object::load(address) }
    }

    /// Whether this is an array of references into which `value` may be stored.
    #[inline]
    pub fn can_store(self, value: Option<Object<'_>>) -> bool {
        self.class().component().is_some_and(|component| {
            value.is_none_or(|value| value.class().is_subtype_of(component))
        })
    }

    /// Stores into a reference array. Panics unless it [can](Object::can_store).
    #[inline]
    pub fn set_element(self, index: usize, value: Option<Object<'_>>) {
        assert!(self.can_store(value), "an element of {}", self.class());
        let address = self
            .elements_at(BasicType::Reference, index, 1)
            .expect("an element within the array");
        // SAFETY: type and bounds were checked.
        unsafe { Object::store(address, value) }
    }

    /// An element of an array of any type.
    pub fn element_value(self, cx: &Thread, index: usize) -> Value {
        let (basic_type, address) = self.any_element(index);
        // SAFETY: type and bounds were checked.
        unsafe { Value::from_slot(cx, basic_type, load_slot(address, basic_type)) }
    }

    pub fn set_element_value(self, cx: &Thread, index: usize, value: Value) {
        if let Value::Reference(value) = value {
            return self.set_element(index, value.map(|value| cx.get(value)));
        }
        let (basic_type, address) = self.any_element(index);
        assert_eq!(value.kind(), basic_type.kind());
        // SAFETY: type and bounds were checked.
        unsafe { store_slot(address, basic_type, value.to_slot(cx)) }
    }

    fn any_element(self, index: usize) -> (BasicType, usize) {
        let basic_type = self.class().element_type().expect("an array");
        (
            basic_type,
            self.elements_at(basic_type, index, 1)
                .expect("an element within the array"),
        )
    }

    /// `System.arraycopy`. Fails, having copied nothing, if either array lacks the elements or they are
    /// stored unlike. Also fails at a reference that this array cannot store, having copied those before it.
    #[inline(always)]
    pub fn copy_elements(
        self,
        to: usize,
        source: Object<'_>,
        from: usize,
        count: usize,
    ) -> Option<()> {
        let element = source.class().element_type()?;
        let (from, to) = (
            source.elements_at(element, from, count)?,
            self.elements_at(element, to, count)?,
        );
        if source.class() != self.class() && !source.class().is_subtype_of(self.class()) {
            // SAFETY: `elements_at` has checked both ranges. Arrays of one primitive have one class.
            return unsafe { copy_checking_each(from, to, count, self.class().component()?) };
        }
        let bytes = count << source.class().element_shift();
        // SAFETY: `elements_at` has checked both ranges; `copy` allows overlap.
        unsafe { std::ptr::copy(from as *const u8, to as *mut u8, bytes) };
        if element == BasicType::Reference {
            heap::write_barrier_range(to, bytes);
        }
        Some(())
    }

    /// The whole object as it lies in the heap, for a dump.
    pub fn bytes(self) -> &'a [u8] {
        // SAFETY: the object is current, and has this size.
        unsafe { std::slice::from_raw_parts(self.address() as *const u8, self.size()) }
    }

    /// Copies all but the header from an object of the same class and size.
    pub fn copy_from(self, source: Object<'_>) {
        assert!(self.class() == source.class() && self.size() == source.size());
        let (start, bytes) = (
            self.address() + heap::HEADER_SIZE,
            self.size() - heap::HEADER_SIZE,
        );
        // SAFETY: both objects have this size and layout.
        unsafe {
            std::ptr::copy(
                (source.address() + heap::HEADER_SIZE) as *const u8,
                start as *mut u8,
                bytes,
            )
        };
        if bytes > 0 {
            heap::write_barrier_range(start, bytes);
        }
    }
}

/// Copies `count` references, up to the first that is no instance of `wanted`. Each is read once, since
/// another thread may be changing the source.
///
/// # Safety
/// Both addresses are those of `count` elements, in different arrays, and no collection can run.
#[inline(never)]
unsafe fn copy_checking_each(from: usize, to: usize, count: usize, wanted: &Class) -> Option<()> {
    // SAFETY: the caller's promise.
    let [source, target] = [from, to].map(|address| unsafe {
        std::slice::from_raw_parts(address as *const ReferenceCell, count)
    });
    // Neighbours mostly have the same class.
    let mut accepted = wanted;
    let mut copied = 0;
    for (source, target) in source.iter().zip(target) {
        let reference = source.get();
        // SAFETY: an element is null or current.
        if let Some(element) = unsafe { Object::from_ref(reference) }
            && element.class() != accepted
        {
            if !element.class().is_subtype_of(wanted) {
                break;
            }
            accepted = element.class();
        }
        target.set(reference);
        copied += 1;
    }
    heap::write_barrier_range(to, copied * size_of::<ReferenceCell>());
    if copied == count { Some(()) } else { None }
}

/// Calls `$action!(T)` with the primitive `T` that has the size and extension of `$basic_type`.
macro_rules! by_storage {
    ($basic_type:expr, $action:ident) => {
        match $basic_type {
            BasicType::Boolean => $action!(bool),
            BasicType::Byte => $action!(i8),
            BasicType::Char => $action!(u16),
            BasicType::Short => $action!(i16),
            BasicType::Int | BasicType::Float | BasicType::Reference => $action!(i32),
            BasicType::Long | BasicType::Double => $action!(i64),
            BasicType::Void => unreachable!("nothing has type void"),
        }
    };
}

unsafe fn load_slot(address: usize, basic_type: BasicType) -> u64 {
    macro_rules! load {
        ($type:ty) => {
            // SAFETY: the caller passes the address of a value of `basic_type`.
            unsafe { <$type>::load(address, SeqCst) }.to_slot()
        };
    }
    by_storage!(basic_type, load)
}

unsafe fn store_slot(address: usize, basic_type: BasicType, slot: u64) {
    macro_rules! store {
        ($type:ty) => {
            // SAFETY: the caller passes the address of a value of `basic_type`.
            unsafe { <$type>::from_slot(slot).store(address, SeqCst) }
        };
    }
    by_storage!(basic_type, store);
    if basic_type == BasicType::Reference {
        heap::write_barrier(address);
    }
}
