//! Subtype tests: the rules of `checkcast`, `instanceof` and `aastore` (JVMS 6.5, `checkcast`).
//!
//! A class has one chain of superclasses, so each ancestor has a fixed depth below `Object`. Every
//! class lists its ancestors by depth, in its *display*:
//!
//! ```text
//!             0       1                   2             3
//! ArrayList   Object  AbstractCollection  AbstractList  ArrayList
//! ```
//!
//! "Is it an `AbstractList`?" is then one comparison, at index 2. Interfaces have no such depth, so
//! they are searched for in a list, after a 64-bit filter has refuted most wrong guesses. An array is
//! a subtype of another if its component is.

use classfile::Access;

use crate::Class;

/// Classes this close to `Object` are found by their depth.
pub(crate) const DISPLAY: usize = 16;

#[repr(C)]
pub(crate) struct Supertypes {
    /// The class words of the class's ancestors, `Object` first, and of the class itself.
    pub(crate) display: [u32; DISPLAY],
    /// The class's own place in its subclasses' displays, or `DISPLAY` if it has none.
    pub(crate) depth: u32,
    /// The class's bit in its subtypes' filters.
    pub(crate) bit: u64,
    /// The union of the bits of all superinterfaces, which refutes most false tests.
    pub(crate) filter: u64,
    /// All superinterfaces, direct or not, each after its own superinterfaces.
    interfaces: Box<[&'static Class]>,
    /// Where that list starts and ends, for machine code, which cannot look into a `Box`.
    pub(crate) interface_addresses: [usize; 2],
}

impl Supertypes {
    pub(crate) fn new(
        word: u32,
        name: &str,
        access: Access,
        superclass: Option<&Class>,
        direct: &[&'static Class],
    ) -> Supertypes {
        let mut display =
            superclass.map_or([0; DISPLAY], |superclass| superclass.supertypes.display);
        let mut depth = superclass
            .map_or(0, |superclass| superclass.supertypes.depth as usize + 1)
            .min(DISPLAY);
        if access.contains(Access::INTERFACE) || name.starts_with('[') {
            depth = DISPLAY;
        } else if let Some(own) = display.get_mut(depth) {
            *own = word;
        }
        let mut interfaces = superclass.map_or(Vec::new(), |superclass| {
            superclass.all_interfaces().to_vec()
        });
        let mut filter = superclass.map_or(0, |superclass| superclass.supertypes.filter);
        for interface in direct
            .iter()
            .flat_map(|interface| interface.all_interfaces().iter().chain([interface]))
        {
            if filter & interface.supertypes.bit == 0 || !interfaces.contains(interface) {
                interfaces.push(interface);
                filter |= interface.supertypes.bit;
            }
        }
        let bit = 1 << (word.wrapping_mul(0x9e37_79b9) >> 26);
        let interfaces: Box<[_]> = interfaces.into();
        let list = interfaces.as_ptr_range();
        Supertypes {
            interface_addresses: [list.start as usize, list.end as usize],
            display,
            depth: depth as u32,
            bit,
            filter,
            interfaces,
        }
    }
}

impl Class {
    #[inline]
    pub fn all_interfaces(&self) -> &[&'static Class] {
        &self.supertypes.interfaces
    }

    /// Whether the class with this class word, `depth` steps below `Object`, is this class or a
    /// superclass. Always false for one that lies too deep for the display.
    #[inline(always)]
    pub(crate) fn has_ancestor(&self, word: u32, depth: u8) -> bool {
        self.supertypes.display[usize::from(depth) % DISPLAY] == word
    }

    /// Whether a value of this class may be assigned to `target`, as `checkcast` defines it.
    #[inline]
    pub fn is_subtype_of(&self, target: &Class) -> bool {
        self.quick_subtype_of(target)
            .unwrap_or_else(|| self.is_deep_subclass_of(target))
    }

    /// Whether [`Class::quick_subtype_of`] has an answer for every class, with this one as the target.
    pub fn has_quick_subtype_test(&self) -> bool {
        let element = self.element_class();
        element.is_interface() || (element.supertypes.depth as usize) < DISPLAY
    }

    /// The same without a call, or `None` if the target's element class lies too deep for that.
    #[inline(always)]
    pub fn quick_subtype_of(&self, target: &Class) -> Option<bool> {
        let (mut own, mut target) = (self, target);
        loop {
            if own == target {
                return Some(true);
            } else if let Some(ancestor) =
                own.supertypes.display.get(target.supertypes.depth as usize)
            {
                return Some(*ancestor == target.word());
            } else if target.is_interface() {
                return Some(own.implements(target));
            }
            std::hint::cold_path();
            target = target.component()?;
            let Some(component) = own.component() else {
                return Some(false);
            };
            own = component;
        }
    }

    #[inline(always)]
    fn implements(&self, interface: &Class) -> bool {
        // No iterator adapters: if one were not inlined, it would cost a handler its tail call.
        let mut candidates = if self.supertypes.filter & interface.supertypes.bit == 0 {
            &[]
        } else {
            self.all_interfaces()
        };
        while let [rest @ .., last] = candidates {
            if *last == interface {
                return true;
            }
            candidates = rest;
        }
        false
    }

    #[inline(never)]
    fn is_deep_subclass_of(&self, target: &Class) -> bool {
        match (self.component(), target.component()) {
            (Some(own), Some(wanted)) => own.is_deep_subclass_of(wanted),
            _ => self
                .superclass
                .is_some_and(|superclass| superclass.ancestry().any(|class| class == target)),
        }
    }
}
