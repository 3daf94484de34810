//! The enums that stand for the flags of a module and of its directives.

use classfile::ModuleFlags;
use runtime::{KnownClass, Thread, Throws, field};

use super::collections::Key;
use super::static_object;
use crate::boot::set_static;
use crate::table::natives;

pub(crate) const REQUIRES_MODIFIER: &str = "java/lang/module/ModuleDescriptor$Requires$Modifier";

/// An enum, with its constants in order and the flag that each stands for.
pub(super) struct Modifiers(KnownClass, &'static [(ModuleFlags, &'static str)]);

const SYNTHETIC: (ModuleFlags, &str) = (ModuleFlags::SYNTHETIC, "SYNTHETIC");
const MANDATED: (ModuleFlags, &str) = (ModuleFlags::MANDATED, "MANDATED");

/// An image has no automatic modules.
pub(super) static OF_MODULE: Modifiers = Modifiers(
    KnownClass::new("java/lang/module/ModuleDescriptor$Modifier"),
    &[(ModuleFlags::OPEN, "OPEN"), SYNTHETIC, MANDATED],
);
pub(super) static OF_REQUIRES: Modifiers = Modifiers(
    KnownClass::new(REQUIRES_MODIFIER),
    &[
        (ModuleFlags::TRANSITIVE, "TRANSITIVE"),
        (ModuleFlags::STATIC, "STATIC"),
        SYNTHETIC,
        MANDATED,
    ],
);
pub(super) static OF_EXPORTS: Modifiers = Modifiers(
    KnownClass::new("java/lang/module/ModuleDescriptor$Exports$Modifier"),
    &[SYNTHETIC, MANDATED],
);
pub(super) static OF_OPENS: Modifiers = Modifiers(
    KnownClass::new("java/lang/module/ModuleDescriptor$Opens$Modifier"),
    &[SYNTHETIC, MANDATED],
);

impl Modifiers {
    /// The constants for `flags`. With none, the enum is not even loaded.
    pub(super) fn constants(&self, cx: &mut Thread, flags: ModuleFlags) -> Throws<Vec<Key>> {
        let Modifiers(class, constants) = self;
        let mut keys = Vec::new();
        for &(flag, name) in *constants {
            if flags.contains(flag) {
                let constant = static_object(cx, class, name)?;
                keys.push(Key::by_identity(cx, constant));
            }
        }
        Ok(keys)
    }
}

natives! {
    "java/lang/module/ModuleDescriptor$Requires$Modifier" {
        "<clinit>" => initialize_requires_modifier,
    }
}

/// Every boot needs this enum. From JDK 21 on, its own initialiser would build all of
/// `java.lang.reflect.AccessFlag` just to read four masks.
fn initialize_requires_modifier(cx: &mut Thread) -> Throws<()> {
    const ENUM: &str = "java/lang/Enum";
    let Modifiers(class, constants) = &OF_REQUIRES;
    let class = class.get(cx)?;
    let numbered = constants.iter().enumerate();
    let values = cx.new_reference_array(class, numbered, |cx, (ordinal, &(flag, name))| {
        let (constant, text) = (cx.new_instance(class)?, cx.interned(name)?);
        cx.write(constant, field!(ENUM, "name"), text);
        let object = cx.get(constant);
        object.set(field!(ENUM, "ordinal", i32), ordinal as i32);
        if let Some(mask) = class.field_named("mask") {
            object.set_field(cx, mask, i32::from(flag.bits()).into());
        }
        set_static(cx, class, name, constant.into());
        Ok(constant)
    })?;
    set_static(cx, class, "$VALUES", values.into());
    Ok(())
}
