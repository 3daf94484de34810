//! Stack traces as the VM keeps them in a `Throwable`, until Java code asks for the elements.
//!
//! Most exceptions are caught without anyone reading their trace, so it is kept cheaply: as a
//! `long[]` of locations, each the address of a method body above a bytecode offset. If any of the
//! methods could be unloaded, that array is wrapped in an `Object[]` that also holds their mirrors.

use std::ops::ControlFlow;

use classfile::BasicType;
use smallvec::SmallVec;

use crate::{Class, Handle, Location, Method, MethodBody, Object, Thread, Throws, class, field};

const PC_BITS: u32 = 16;
// Addresses are aligned, which leaves their lowest bits for these flags.
/// In the first location: the frame that made the throwable is a hidden one above it.
const BELOW_HIDDEN: i64 = 1 << PC_BITS;
/// The address is that of a method, which has no body.
const IS_NATIVE: i64 = 2 << PC_BITS;

/// The packed locations of a throwable's stack trace.
#[derive(Clone, Copy)]
pub struct Backtrace<'a>(&'a [i64]);

impl<'a> Backtrace<'a> {
    /// `None` if the throwable has not had its stack trace filled in.
    pub fn of(throwable: Object<'a>) -> Option<Backtrace<'a>> {
        let backtrace = throwable.reference(field!("java/lang/Throwable", "backtrace"))?;
        // SAFETY: it is from that field.
        Some(unsafe { Backtrace::from_object(backtrace) })
    }

    /// # Safety
    /// `backtrace` was the content of a throwable's `backtrace` field.
    pub unsafe fn from_object(backtrace: Object<'a>) -> Backtrace<'a> {
        let packed = match backtrace.class().element_type() {
            Some(BasicType::Reference) => backtrace.element(0).expect("the locations"),
            _ => backtrace,
        };
        Backtrace(packed.elements())
    }

    /// Innermost first.
    pub fn locations(self) -> impl ExactSizeIterator<Item = Location> + use<'a> {
        self.0.iter().map(|&packed| {
            let address = (packed & !(BELOW_HIDDEN | IS_NATIVE)) as usize >> PC_BITS;
            let pc = u32::from(packed as u16);
            // SAFETY: `pack` took the address of a method or body, which the backtrace keeps loaded.
            unsafe {
                if packed & IS_NATIVE != 0 {
                    Location::new(&*(address as *const Method), pc)
                } else {
                    Location::in_body(&*(address as *const MethodBody), pc)
                }
            }
        })
    }

    /// Where the throwable was made, unless that was in a hidden frame.
    pub fn origin(self) -> Option<Location> {
        if self.0.first()? & BELOW_HIDDEN != 0 {
            return None;
        }
        self.locations().next()
    }
}

fn pack(location: Location) -> i64 {
    let address = match location.body {
        Some(body) => (std::ptr::from_ref(body) as i64) << PC_BITS,
        None => (std::ptr::from_ref(location.method) as i64) << PC_BITS | IS_NATIVE,
    };
    address | i64::from(location.pc)
}

impl Thread {
    /// `Throwable.fillInStackTrace`: records the frames below the throwable's own constructors.
    pub fn fill_in_stack_trace(&mut self, throwable: Handle) -> Throws<()> {
        let class = self.class_of(throwable);
        let mut packed = SmallVec::<[i64; 64]>::new();
        let mut unloadable: Vec<&Class> = Vec::new();
        let mut is_below_hidden = false;
        let mut skipping = ["fillInStackTrace", "<init>"].as_slice();
        self.walk_frames(|location| {
            let owner = location.method.class();
            while let [name, rest @ ..] = skipping {
                if location.method.name == *name && class.is_subtype_of(owner) {
                    return ControlFlow::Continue(());
                }
                skipping = rest;
            }
            let options = &crate::vm().options;
            if packed.len() == options.max_trace_depth {
                return ControlFlow::Break(());
            }
            if location.is_hidden() && !options.show_hidden_frames {
                is_below_hidden |= packed.is_empty();
            } else {
                packed.push(pack(location));
                if !owner.arena.is_permanent() && unloadable.last() != Some(&owner) {
                    unloadable.push(owner);
                }
            }
            if self.is_virtual() && location.starts_continuation() {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        });
        if is_below_hidden && let Some(first) = packed.first_mut() {
            *first |= BELOW_HIDDEN;
        }

        let mut backtrace = self.new_array_of(&packed)?;
        if !unloadable.is_empty() {
            let mut parts = vec![Some(backtrace)];
            parts.extend(unloadable.iter().map(|class| Some(class.mirror(self))));
            let object = class!("java/lang/Object").get(self)?;
            backtrace = self.new_reference_array_of(object, &parts)?;
        }
        const THROWABLE: &str = "java/lang/Throwable";
        self.write(throwable, field!(THROWABLE, "backtrace"), backtrace);
        self.get(throwable)
            .set(field!(THROWABLE, "depth", i32), packed.len() as i32);
        Ok(())
    }
}
